import { SECOND } from '../../base/duration.js';
import { pastMarkOf } from '../../model/marks.js';
import { MARKS } from '../../model/names.js';
import type { Pod } from '../../model/objects.js';

/** `last-progress`, unless it only says when the controller began to count, as it does after an opt-in. */
export function markedProgressOf(pod: Pod, now: number): number | undefined {
  const mark = pastMarkOf(pod, MARKS.lastProgress, now);
  if (mark === undefined || !pod.startup) return undefined;
  // A mark is rounded up, and the time of a write down.
  const wasWrittenBy = (write: number): boolean => mark <= write + 2 * SECOND;
  return wasWrittenBy(pod.startup.anchoredAt) && !wasWrittenBy(pod.startup.imageWrittenAt) ? undefined : mark;
}
