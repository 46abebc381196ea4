import { formatDuration, MINUTE, NEVER, SECOND } from '../../base/duration.js';
import { isJob, type Job } from '../../model/jobs.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { isPod, isTerminating, type KubeObject } from '../../model/objects.js';
import type { Facts, Plan } from '../../model/plan.js';
import { isManaged, resolve, type Scope } from '../../model/scope.js';
import { KEYS } from '../../model/settings.js';

import { type CreateFailure, createFailureIn, NO_KNOWN_CAUSE } from './create-failure.js';

/** How soon the Events are read again for the try that shows a cause to have lasted. */
const BETWEEN_READS_MS = { least: SECOND, most: MINUTE };

export function isPodless(object: KubeObject, index: ObjectIndex): object is Job & { readonly startedAt: number } {
  if (!isJob(object) || !object.wantsPods || object.hasHadPod || object.startedAt === undefined) return false;
  return !isTerminating(object) && ![...index.dependentsOf(object.uid)].some(isPod);
}

/** The settings that its pods would have, so that one in the template counts though there is no pod. */
export function podScopeOf(scope: Scope, job: Job): Scope {
  return { ...scope, object: { ...job, annotations: job.podSettings }, owners: [job, ...scope.owners] };
}

/** For a Job that has no pod to report or fail. */
export function planForPodlessJob(scope: Scope, facts: Facts): Plan | undefined {
  const job = scope.object;
  if (!isPodless(job, facts.index) || !isManaged(scope)) return undefined;
  const pods = podScopeOf(scope, job);
  const [setting, action] = [resolve(pods, 'pending-timeout'), resolve(pods, 'pending-action')];
  const timeout = setting.value ?? NEVER;
  if (timeout === NEVER || !action.value || !isManaged(pods)) return undefined;

  const failure = createFailureIn(facts.events);
  const deadline = job.startedAt + timeout;
  const failsAt = failure ? whenProvenToLast(failure, job.startedAt, timeout, facts) : deadline;
  // One that is about to be failed is not reported first.
  const isRecent = deadline <= facts.now && failsAt > facts.now + BETWEEN_READS_MS.most;
  const spared = whySpared(action.value, failure) ?? (isRecent ? 'this cause has yet to last that long' : undefined);
  return {
    at: spared ? deadline : failsAt,
    action: spared ? 'report' : 'fail',
    reason: 'NoPodCreated',
    because: `it could create no pod within its pending-timeout of ${formatDuration(timeout)}: ${failure?.text ?? NO_KNOWN_CAUSE}`,
    setting,
    spared,
    unless: 'it creates a pod',
    readsEvents: true,
  };
}

/** Only a try that is refused a whole timeout after the cause began shows that it has lasted. */
function whenProvenToLast(failure: CreateFailure, startedAt: number, timeout: number, facts: Facts): number {
  const { id, firstAt, lastAt, otherAt } = failure;
  const lastsAt = Math.max(facts.firstSeen(id, firstAt), otherAt, startedAt) + timeout;
  if (lastAt >= lastsAt || facts.now < lastsAt) return lastsAt;
  const { least, most } = BETWEEN_READS_MS;
  return facts.now + Math.min(Math.max((facts.now - lastsAt) / 4, least), most);
}

function whySpared(action: string, failure: CreateFailure | undefined): string | undefined {
  if (failure?.queue) return `it is queuing for its ${failure.queue}`;
  if (action === 'fail-fast') return failure ? undefined : 'only a known cause fails a Job';
  return `its pending-action is ${action}${failure ? ` (${KEYS['pending-action']}=fail-fast would fail it)` : ''}`;
}
