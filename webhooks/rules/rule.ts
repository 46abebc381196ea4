import type { ClaimStore } from '../../src/features/one-at-a-time/controller/claim-store.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import type { ClusterCache } from '../../src/kube/cache/cluster-cache.js';
import type { LiveReads } from '../../src/kube/live-reads.js';
import type { Admission, Verdict } from '../../src/model/admission.js';
import type { KubeObject } from '../../src/model/objects.js';
import type { Logger } from '../../src/telemetry/logger.js';

interface Patience {
  readonly urgent: true;
  readonly silenceMs: number;
}

/** A user's request is waiting, so a read gives up in time for the review to be answered. */
export function patienceWithin(reviewTimeoutMs: number): Patience {
  return { urgent: true, silenceMs: reviewTimeoutMs - 500 };
}

/** Where a rule gets its facts. */
export interface Sources {
  readonly client: KubeClient;
  /** For each call of the client. */
  readonly patience: Patience;
  readonly cache: ClusterCache;
  readonly live: LiveReads;
  readonly claims: ClaimStore;
  readonly log: Logger;
  /** Nobody has led for so long that a teardown cannot be counted on. */
  readonly isLeaderless: () => boolean;
}

/** A rule fetches facts and asks its feature. It returns no promise on the paths that need no read. */
export type Rule<T extends KubeObject = KubeObject> = (
  admission: Admission<T>,
  sources: Sources,
) => Verdict | Promise<Verdict>;
