import { formatDuration, NEVER } from '../base/duration.js';
import { commandLine } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { finishedTtlOf } from '../features/leftovers/finished.js';
import { endsOf } from '../features/planners.js';
import { isRunEnd } from '../features/scratch/detached.js';
import { describeCount } from '../features/scratch/kubelet-pages.js';
import { isRun } from '../features/scratch/runs.js';
import { describeUnread } from '../features/scratch/scratch-ttl.js';
import type { Admission, Verdict } from '../model/admission.js';
import { keepCommand } from '../model/keep-advice.js';
import { describeFate, describeOrigin, willIn } from '../model/plan-text.js';
import type { Facts } from '../model/plan.js';
import { isScratch } from '../model/pod-roles.js';
import { isManaged } from '../model/scope.js';
import { isOwnLifetime } from './void.js';

/** The one line that tells whoever creates an object of the ends that they may not know of. */
export function warnOfFate(scope: Admission, facts: Facts): Verdict {
  const { object, old, mode } = scope;
  if (old || object.ownerReferences.length > 0) return {};
  const all = endsOf(scope, facts).sort((a, b) => a.earliest - b.earliest);
  const keep = all[0]?.terms.keep ?? 0;
  const ends = all.filter(({ setting, earliest }) => !isOwnLifetime(setting.key) && earliest < NEVER);
  const afterItsEnd = isScratch(object) && isManaged(scope) && keep < NEVER ? finishedTtlOf(scope) : NEVER;
  const times = ends.map(({ clock, terms, earliest, setting, kept }) => {
    const after = clock.is === 'waiting' ? clock.until : clock.is === 'running' && clock.after;
    if (!after || (kept && setting.cappedBy)) return `at ${formatTime(earliest)}`;
    return `${formatDuration(terms.span)} after ${after}${kept ? `, but not before ${formatTime(earliest)}` : ''}`;
  });
  if (afterItsEnd < NEVER) times.splice(-1, 0, `${formatDuration(afterItsEnd)} after it ends`);
  if (times.length === 0) return {};

  const byDefault = ends.find(({ id }) => id === 'default-ttl');
  const what = `this ${isRun(scope) ? 'scratch ' : ''}${object.kind.toLowerCase()}${byDefault ? ' has no ttl, so it' : ''}`;
  const origin = byDefault ? ` ${describeOrigin(byDefault.setting)}` : '';
  const isCapped = ends.some(({ setting }) => setting.cappedBy);
  const advice = isCapped
    ? ''
    : ` To keep it: ${commandLine(...keepCommand(object, Math.max(scope.now, ...ends.map(({ earliest }) => earliest))))}`;
  const outcome =
    times.length === 1 && ends[0]?.action === 'sleep' ? describeFate(ends[0]) : `deleted ${times.join(', or ')}`;
  const fate = `${what} ${willIn(mode)} be ${outcome}.${origin}${advice}`;
  const [unreadable] = ends.some(isRunEnd)
    ? Object.entries(facts.kubelets ?? {}).filter(([, { problem }]) => problem)
    : [];
  return { warnings: unreadable ? [fate, describeUnread(scope, describeCount(...unreadable))] : [fate] };
}
