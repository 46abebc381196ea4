import type { ClaimSources } from '../../src/features/one-at-a-time/controller/take-claim.js';
import type { Admission, Verdict } from '../../src/model/admission.js';
import type { Bulletin } from '../../src/model/bulletin.js';
import type { KubeObject } from '../../src/model/objects.js';
import type { Logger } from '../../src/telemetry/logger.js';

/** A user's request is waiting, so a read gives up in time for the review to be answered. */
export function patienceWithin(reviewTimeoutMs: number): Sources['patience'] {
  return { urgent: true, silenceMs: reviewTimeoutMs - 500 };
}

/** Where a rule gets its facts. */
export interface Sources extends ClaimSources {
  readonly log: Logger;
  /** Nobody has led for so long that a teardown cannot be counted on. */
  readonly isLeaderless: () => boolean;
  /** With which marks are signed. */
  readonly key: () => string;
  /** What the leader last published. */
  readonly bulletin: () => Bulletin;
}

/** A rule fetches facts and asks its feature. It returns no promise on the paths that need no read. */
export type Rule<T extends KubeObject = KubeObject> = (
  admission: Admission<T>,
  sources: Sources,
) => Verdict | Promise<Verdict>;
