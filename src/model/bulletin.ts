import { SECOND } from '../base/duration.js';
import type { Outage } from './evidence.js';
import type { NamedResource } from './kinds.js';
import type { Strings } from './objects.js';
import type { Profile } from './profiles.js';
import type { Installation } from './scope.js';

/** The server's flags that are no settings, and bear on when it acts. */
export interface Tuning {
  readonly settleMs: number;
  readonly nodeQuarantineMs: number;
  readonly maxActionsPerMinute: number;
  readonly clusterBrake: number;
}

export const MOST_ACTIONS_PER_MINUTE = 600_000;
export const DEFAULT_TUNING: Tuning = {
  settleMs: 3 * SECOND,
  nodeQuarantineMs: 40 * SECOND,
  maxActionsPerMinute: 600,
  clusterBrake: 250,
};

/** What only the leader knows, and publishes on its Lease for the commands. Other releases may know other fields. */
export interface Bulletin extends Partial<Tuning> {
  /** By UID, `overstayFrom`. Here no tenant can strip it. */
  readonly overstays?: Readonly<Record<string, number>>;
  /** The last few, oldest first. */
  readonly outages?: readonly Outage[];
  /** The user whom the API server takes it for. */
  readonly account?: string;
  /** The last write that our own policy has refused, and to how many objects it has lately refused one. */
  readonly refused?: {
    readonly objects: number;
    readonly at: number;
    readonly namespace?: string;
    readonly why: string;
  };
  readonly profiles?: readonly Profile[];
  /** The resources that it cannot watch, each with the API server's answer. */
  readonly unwatched?: Strings;
  /** The entries of `--lifetime-kinds` and `--parent-kinds`, as typed. */
  readonly entries?: readonly string[];
  /** The kinds that they mean, and those that were dropped and may still have our finalizer. */
  readonly kinds?: readonly NamedResource[];
  /** The entries of the two lists that it does not serve, each with what is known of that. */
  readonly unserved?: Strings;
  /** How many deletes the brake holds or will hold, by namespace. */
  readonly braked?: Readonly<Record<string, number>>;
  /** What the namespaces add to the count of the cluster's brake. The least are summed under `*`. */
  readonly clusterShares?: Readonly<Record<string, number>>;
  /** How many Namespaces the brake counts. */
  readonly countedNamespaces?: number;
  /** By node: the open sessions that keep a run from its `detached-ttl`, or why its runs cannot be observed. */
  readonly kubelets?: Readonly<Record<string, SessionCount>>;
  /** For each receiver of messages that it has. */
  readonly notify?: Delivery;
  readonly alertmanager?: Delivery;
}

/** How the posts to one receiver fare. Nothing here gives away its address. */
export interface Delivery {
  readonly sentAt?: number;
  readonly failingSince?: number;
  /** A clause. */
  readonly problem?: string;
  /** All that began until then has been sent, so the next leader does not send it again. */
  readonly toldUntil?: number;
  /** The next leader cannot find these out again. Their names are not for all who may read the Lease. */
  readonly untoldDeletes?: number;
}

/** The attaches, execs and port-forwards that are open on a node, or why that is not known. */
export type SessionCount = { sessions: number; problem?: undefined } | { sessions?: undefined; problem: string };

/** All that the Lease says. */
export interface Leader {
  readonly holder: string | undefined;
  readonly renewedAt: number;
  readonly expiresAt: number;
  readonly flags: Installation['flags'];
  readonly bulletin: Bulletin;
}

export function isRefusalReport(value: unknown): value is Bulletin['refused'] {
  return Number.isFinite((value as Bulletin['refused'] | null)?.at);
}

/** A Lease is small and often written. Of a count for each namespace it has the largest, and the sum of the rest. */
export function largestOf(counts: readonly (readonly [string, number])[]): Record<string, number> {
  const sorted = counts.filter(([, amount]) => amount > 0).sort((a, b) => b[1] - a[1]);
  const rest = sorted.splice(50).reduce((sum, [, amount]) => sum + amount, 0);
  return Object.fromEntries(rest > 0 ? [...sorted, ['*', rest]] : sorted);
}
