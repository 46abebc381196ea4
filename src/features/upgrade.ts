import { HOUR } from '../base/duration.js';
import { isJob } from '../model/jobs.js';
import { controllerOf, isPod, type KubeObject } from '../model/objects.js';
import type { Moment, Plan } from '../model/plan.js';
import { type Origin, resolve, type Scope, topOf } from '../model/scope.js';
import type { SettingKey } from '../model/settings.js';
import { podScopeOf } from './jobs/podless.js';
import { isReplica } from './leftovers/finished.js';
import { promisedOn } from '../lifetimes/notice.js';
import { isNewSpelling } from './ttl/ttl.js';

/** The keys by which the first release deleted and failed. */
const FIRST_KEYS: readonly SettingKey[] = ['pending-timeout', 'image-timeout', 'scratch-ttl', 'finished-ttl', 'ttl'];

/** A value that was stored while it did nothing ends nothing until a whole notice after the upgrade. */
export function afterUpgrade(scope: Scope, plan: Plan, { upgradedAt, promised }: Moment): Plan {
  if (upgradedAt === undefined || plan.action === 'report') return plan;
  const notBefore = upgradedAt + (resolve(scope, 'expiry-notice').value ?? 24 * HOUR);
  if (plan.at >= notBefore) return plan;

  // A later write to what holds the value takes back no notice that has been given.
  const isAnnounced = (promisedOn(scope.object, promised).expires ?? 0) >= notBefore;
  const wasStored = (holder: KubeObject): boolean => {
    const { deployedAt, createdAt = Infinity } = controllerOf(holder) ? topOf(scope) : holder;
    return isAnnounced || (deployedAt ?? createdAt) <= upgradedAt;
  };
  if (!newValuesBehind(scope, plan).some((holder) => typeof holder === 'object' && wasStored(holder))) return plan;
  return plan.action === 'delete' ? { ...plan, unexpected: true, notBefore } : { ...plan, at: notBefore };
}

/** Where each value is set that this plan rests on, and that the first release passed over. */
function newValuesBehind(scope: Scope, { setting, action }: Plan): (Origin['source'] | false | undefined)[] {
  const { object } = scope;
  const key = setting?.key;
  const pendingAction = resolve(isJob(object) ? podScopeOf(scope, object) : scope, 'pending-action');
  const isScratchParent = (key === 'scratch-ttl' || key === 'detached-ttl') && !isPod(object);
  const isOperatorsPod = key === 'finished-ttl' && object.ownerReferences.length > 0 && !isReplica(object);
  return [
    key && !FIRST_KEYS.includes(key) && setting.source,
    key === 'ttl' && isNewSpelling(resolve(scope, key).text ?? '') && object,
    setting?.cappedBy,
    resolve(scope, 'ignore').cappedBy,
    action === 'fail' && pendingAction.value === 'fail-fast' && pendingAction.source,
    isScratchParent && object,
    isScratchParent && resolve(scope, 'detached-ttl').source,
    isOperatorsPod && resolve(scope, 'finished-owners').source,
  ];
}
