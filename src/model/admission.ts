import type { V1UserInfo } from '@kubernetes/client-node';
import type { MetadataEdit } from './metadata-edit.js';
import type { KubeObject } from './objects.js';
import type { RawObject, Wire } from './raw.js';
import type { Scope } from './scope.js';
import type { Resource } from './kinds.js';

export type User = Wire<V1UserInfo>;

/** A create or an update that the API server asks us about. */
export interface Admission<T extends KubeObject = KubeObject> extends Scope<T> {
  /** Undefined for a create. */
  readonly old: T | undefined;
  /** Only for a kind that is neither built in nor named, which `KINDS` does not have. */
  readonly resource?: Pick<Resource, 'kind' | 'group' | 'plural'>;
  readonly raw: RawObject;
  readonly rawOld: RawObject | undefined;
  readonly user: User;
  readonly fieldManager: string | undefined;
  readonly dryRun: boolean;
  readonly now: number;
}

export interface Denial {
  readonly message: string;
  /** 403 Forbidden unless stated. */
  readonly status?: { readonly code: number; readonly reason: string };
}

export interface Verdict {
  readonly edit?: MetadataEdit;
  readonly denial?: Denial;
  readonly warnings?: readonly string[];
}

/** The API server ends any create within this time of its start. */
export const CREATE_LIFETIME_MS = 35_000;

/** How long the API server waits for an answer of ours, unless a flag says otherwise. */
export const REVIEW_TIMEOUT_MS = 3000;

/** When a create was first reviewed, if `marked` can be of this one. A second pass over it must give no patch. */
export function firstPassAt(marked: number | undefined, now: number): number {
  return marked !== undefined && Math.abs(now - marked) < CREATE_LIFETIME_MS ? marked : now;
}

export function deny(message: string): Verdict {
  return { denial: { message } };
}

export function warn(message: string): Verdict {
  return { warnings: [message] };
}
