import { SECOND } from '../../base/duration.js';
import { commandLine, nameOf } from '../../base/text.js';
import { type Admission, deny, type Verdict } from '../../model/admission.js';
import { isRefusedInSleep, isReplica, isStoppedBySleep, markedAbove, sleepOn } from '../../model/asleep.js';
import { handleOn, keepCommand, wakeCommand } from '../../model/keep-advice.js';
import { isParent, isTerminating, type KubeObject } from '../../model/objects.js';
import { describeSleep } from '../../model/plan-text.js';
import type { Facts, Plan } from '../../model/plan.js';
import { isEnforced, type Scope, topOf } from '../../model/scope.js';

/** What is asleep above it. Without the mark, admission would let a new pod in for each that is deleted. */
function sleeperOver(scope: Scope, facts: Pick<Facts, 'asleepSince'>): KubeObject | undefined {
  const sleeper = markedAbove(scope).find((each) => facts.asleepSince(each) !== undefined);
  return sleeper && isEnforced(scope) ? sleeper : undefined;
}

export function planForSleepingPod(scope: Scope, facts: Facts): Plan | undefined {
  const sleeper = isReplica(scope.object) ? sleeperOver(scope, facts) : undefined;
  if (!sleeper || isTerminating(sleeper)) return undefined;
  // That time is rounded up.
  const at = (facts.asleepSince(sleeper) ?? 0) - SECOND;
  return {
    at,
    action: 'delete',
    reason: 'Asleep',
    because: `${nameOf(sleeper)} is asleep`,
    isFollowUp: true,
  };
}

/**
 * The mark `sleeps-with`. A controller whose creates are refused waits ever longer, up to 17 minutes, but tries at once
 * when its object changes. Taking this mark off is that change, so it stays until admission admits pods again.
 */
export function sleepsWith(scope: Scope, key: string): string | undefined {
  const { object } = scope;
  if (!isStoppedBySleep(object) || (isParent(object) && object.isScaledToZero)) return undefined;
  const sleeper = sleeperOver(scope, { asleepSince: (each) => sleepOn(each, key)?.since });
  return sleeper && nameOf(sleeper);
}

/** What may refuse this create. A replica's cache can be behind, so only a live read of it settles that. */
export function sleepersOverNew(admission: Admission, key: string): KubeObject[] {
  const marked = admission.old ? [] : markedAbove(admission);
  if (marked.length === 0 || !isRefusedInSleep(admission.object) || !isEnforced(admission)) return [];
  return marked.filter((each) => sleepOn(each, key));
}

export function refuseInSleep(admission: Admission, sleepers: readonly KubeObject[], key: string): Verdict {
  for (const sleeper of sleepers) {
    const sleep = sleepOn(sleeper, key);
    if (!sleep) continue;
    const handle = handleOn(
      { ...admission, object: sleeper },
      admission.now,
      admission.owners.length > 0 ? [topOf(admission)] : [],
    );
    const wake = `${wakeCommand(handle)}, or ${commandLine(...keepCommand(handle, admission.now))}`;
    return deny(describeSleep(sleeper, { ...sleep, wake: sleep.isFinal ? undefined : wake }));
  }
  return {};
}
