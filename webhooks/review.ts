import type { Operation } from 'fast-json-patch';
import { printable } from '../src/base/text.js';
import type { Admission, Denial, User } from '../src/model/admission.js';
import { type Kind, KINDS, namedKinds, REVIEWED_KINDS } from '../src/model/kinds.js';
import type { RawObject } from '../src/model/raw.js';

const API_VERSION = 'admission.k8s.io/v1';
const KINDS_BY_PLURAL = new Map<unknown, Kind>(REVIEWED_KINDS.map((kind) => [KINDS[kind].plural, kind]));

export interface ReviewRequest {
  readonly uid: string;
  readonly operation?: string;
  readonly kind?: { readonly kind?: string };
  readonly resource?: { readonly group?: string; readonly resource?: string };
  readonly namespace?: string;
  readonly name?: string;
  readonly userInfo?: User;
  readonly object?: unknown;
  readonly oldObject?: unknown;
  readonly dryRun?: boolean;
  readonly options?: { readonly fieldManager?: string } | null;
}

export interface Answer {
  readonly patch?: readonly Operation[];
  readonly denial?: Denial;
  readonly warnings?: readonly string[];
  /** A rule threw. */
  readonly failed?: boolean;
}

/** Undefined if the body is no AdmissionReview. */
export function requestIn(body: unknown): ReviewRequest | undefined {
  if (!isRecord(body) || body.apiVersion !== API_VERSION || body.kind !== 'AdmissionReview') return undefined;
  const { request } = body;
  return isRecord(request) && typeof request.uid === 'string' ? (request as unknown as ReviewRequest) : undefined;
}

export function kindIn({ resource }: ReviewRequest): Kind | undefined {
  const kind = KINDS_BY_PLURAL.get(resource?.resource);
  const isIt = (each: Kind): boolean =>
    KINDS[each].group === (resource?.group ?? '') && KINDS[each].plural === resource?.resource;
  return kind && isIt(kind) ? kind : namedKinds().find(isIt);
}

export function resourceIn({ kind: { kind } = {}, resource }: ReviewRequest): Admission['resource'] {
  const { group = '', resource: plural } = resource ?? {};
  return typeof kind === 'string' && typeof plural === 'string' ? { kind, group, plural } : undefined;
}

/** Of a kind whose body we never read, only the metadata goes any further: not a Secret's data. */
export function metadataOf(object: unknown): unknown {
  return isRecord(object) ? { metadata: object.metadata } : object;
}

/** A patch that does not apply rejects the user's request even under `Ignore`, so we patch only what we recognise. */
export function isWellFormed(object: unknown): object is RawObject {
  if (!isRecord(object) || !isRecord(object.metadata)) return false;
  const { labels, annotations, finalizers, ownerReferences } = object.metadata;
  const isText = (value: unknown): boolean => typeof value === 'string';
  const isMap = (map: unknown): boolean => map == null || (isRecord(map) && Object.values(map).every(isText));
  const isList = (list: unknown, of: (item: unknown) => boolean): boolean =>
    list == null || (Array.isArray(list) && list.every(of));
  const specFits = object.spec == null || isRecord(object.spec);
  return (
    specFits && isMap(labels) && isMap(annotations) && isList(finalizers, isText) && isList(ownerReferences, isRecord)
  );
}

export function responseTo({ uid }: ReviewRequest, { patch, denial, warnings }: Answer): string {
  // Put together from parts, so that the envelope and the base64 text are not scanned for characters to escape.
  let response = `"uid":${JSON.stringify(uid)},"allowed":${denial ? 'false' : 'true'}`;
  if (denial) {
    const status = { code: 403, reason: 'Forbidden', ...denial.status, message: printable(denial.message) };
    response += `,"status":${JSON.stringify(status)}`;
  } else if (patch?.length) {
    response += `,"patchType":"JSONPatch","patch":"${Buffer.from(JSON.stringify(patch)).toString('base64')}"`;
  }
  if (warnings?.length) {
    response += `,"warnings":${JSON.stringify(warnings.map((warning) => `kube-tether: ${printable(warning)}`))}`;
  }
  return `{"apiVersion":"${API_VERSION}","kind":"AdmissionReview","response":{${response}}}`;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
