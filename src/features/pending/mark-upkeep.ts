import { NEVER, SECOND } from '../../base/duration.js';
import { formatTime } from '../../base/time.js';
import type { Entries } from '../../model/metadata-edit.js';
import { MARKS } from '../../model/names.js';
import { isTerminating, type Pod } from '../../model/objects.js';
import type { Anchors, Moment } from '../../model/plan.js';
import { wasFailedByUs } from '../../model/pod-roles.js';
import { isManaged, type Scope } from '../../model/scope.js';
import { deadlineOf } from './deadline.js';
import { markOf, pastMarkOf } from '../../model/marks.js';

/** A healthy pod has started by this age, so correcting a stamp that is too generous costs it no write. */
const SETTLED_AGE_MS = 30 * SECOND;

export interface MarkUpkeep {
  /** The marks to write, from the time `at`. */
  readonly rewrite?: { readonly at: number; readonly annotations: Entries };
  /** Our condition no longer holds. */
  readonly clearReport: boolean;
}

/** What the marks on a stored pod need. Progress alone needs nothing, so a healthy pod costs no write. */
export function markUpkeep(scope: Scope<Pod>, moment: Moment): MarkUpkeep {
  const pod = scope.object;
  if (isTerminating(pod) || wasFailedByUs(pod) || scope.mode === 'off') return { clearReport: false };
  // Left on an ignored pod, the condition would have a podFailurePolicy take any later failure for ours.
  if (!isManaged(scope)) return { clearReport: pod.reportedFor !== undefined };
  const deadline = deadlineOf(scope, moment);
  const clearReport = pod.reportedFor !== undefined && (deadline?.at ?? NEVER) > moment.now;
  const stamp = markOf(pod, MARKS.pendingDeadline);
  if (!deadline) {
    const misleading = stamp !== undefined && pod.startup && !pod.startup.hasRun;
    return {
      clearReport,
      rewrite: misleading ? { at: stamp, annotations: { [MARKS.pendingDeadline]: undefined } } : undefined,
    };
  }

  const { at, lastProgress, pullFailingSince } = deadline;
  const annotations = {
    [MARKS.pendingDeadline]: formatTime(at),
    [MARKS.lastProgress]: formatTime(lastProgress),
    [MARKS.pullFailingSince]: pullFailingSince === undefined ? undefined : formatTime(pullFailingSince),
  };
  if (isUnanchored(pod, deadline, moment.now)) return { clearReport, rewrite: { at: moment.now, annotations } };
  if (stamp === at) return { clearReport };
  const rewriteAt = stamp !== undefined && stamp < at ? stamp : Math.min(at, (pod.createdAt ?? 0) + SETTLED_AGE_MS);
  return { clearReport, rewrite: { at: rewriteAt, annotations } };
}

/** What to remember of a pod that has lacked a mark, so that its deadline comes even if the marks never stay. */
export function anchorsToRemember(scope: Scope<Pod>, moment: Moment): Anchors | undefined {
  const deadline = deadlineOf(scope, moment);
  if (!deadline || !(moment.fallbackAnchors ?? isUnanchored(scope.object, deadline, moment.now))) return undefined;
  return { lastProgress: deadline.lastProgress, pullFailingSince: deadline.pullFailingSince };
}

/** Until both are stored, a restart would count from the beginning again. */
function isUnanchored(pod: Pod, { lastProgress, pullFailingSince }: Anchors, now: number): boolean {
  const progressLacks =
    pastMarkOf(pod, MARKS.lastProgress, now) === undefined && markOf(pod, MARKS.lastProgress) !== lastProgress;
  return progressLacks || (pullFailingSince !== undefined && pullFailingSince !== markOf(pod, MARKS.pullFailingSince));
}

/** `last-progress`, unless it only says when the controller began to count, as it does after an opt-in. */
export function markedProgressOf(pod: Pod, now: number): number | undefined {
  const mark = pastMarkOf(pod, MARKS.lastProgress, now);
  if (mark === undefined || !pod.startup) return undefined;
  // A mark is rounded up, and the time of a write down.
  const wasWrittenBy = (write: number): boolean => mark <= write + 2 * SECOND;
  return wasWrittenBy(pod.startup.anchoredAt) && !wasWrittenBy(pod.startup.imageWrittenAt) ? undefined : mark;
}
