import { HOUR, MINUTE, NEVER } from '../base/duration.js';
import { commandLine, nameOf } from '../base/text.js';
import { formatTime, timeOf, wholeSecond } from '../base/time.js';
import { MARKS } from '../model/names.js';
import { keepCommand, type KubeObject } from '../model/objects.js';
import { describeOrigin } from '../model/plan-text.js';
import type { Moment, Plan, Promised } from '../model/plan.js';
import { lowestCeiling, resolve, type Scope, withDefaultsOnly } from '../model/scope.js';

/** What the two marks say, unless the leader remembers better: anybody may strip or forge them. */
export function promisedOn({ annotations }: KubeObject, remembered?: Promised): Promised {
  return {
    expires: remembered?.expires ?? timeOf(annotations?.[MARKS.expires]),
    postponedTo: remembered?.postponedTo ?? timeOf(annotations?.[MARKS.postponedTo]),
  };
}

/**
 * An end that its owner may not expect does not come before the time in the mark `expires`. That lies a whole notice
 * ahead or, if that is less, the longer of the lifetime and the time that its clock has run.
 */
export function withNotice(scope: Scope, plan: Plan, { now, watchingSince, promised }: Moment): Plan | undefined {
  const { at: dueAt, countsFrom = dueAt, notBefore = 0 } = plan;
  const { expires = 0, postponedTo = 0 } = promisedOn(scope.object, promised);
  const isCapped = plan.setting?.cappedBy !== undefined;
  const lostItsKeep = dueAt <= now && wholeSecond(dueAt) < postponedTo;
  const unexpected = scope.mode === 'enforce' && (plan.unexpected === true || isCapped || lostItsKeep);
  if (dueAt === NEVER || !(unexpected || plan.reason === 'TtlExpired')) return plan;

  const isBounded = isCapped || isUnderCeiling(scope, plan);
  const length = noticeOf(scope, isBounded && unexpected);
  if (length === undefined) return unexpected ? undefined : plan;
  const isPlausible = !isBounded || expires <= now + Math.max(noticeOf(scope, true) ?? 0, 24 * HOUR) + MINUTE;
  // One that ran out long before this leader began is from before an uninstall or a rollback, and forgotten.
  const isRecent = expires >= watchingSince - 24 * HOUR;
  if (scope.mode === 'enforce' && expires >= Math.max(dueAt, notBefore) && isPlausible && isRecent) {
    return { ...plan, at: expires, notice: { from: now, dueAt, mark: 'given' } };
  }
  const from = Math.max(now, dueAt - length);
  const ahead = Math.min(length, Math.max(plan.kept?.was ?? dueAt, from) - countsFrom);
  const at = unexpected ? wholeSecond(Math.max(dueAt, notBefore, from + Math.max(ahead, 1))) : dueAt;
  return { ...plan, at, notice: { from, dueAt, mark: unexpected ? 'needed' : undefined } };
}

/** An end that is within its ceiling could otherwise be put off for ever by a forged mark. */
function isUnderCeiling(scope: Scope, { reason, setting }: Plan): boolean {
  const keys = [setting?.key, reason === 'TtlExpired' ? ('ttl' as const) : undefined];
  return scope.object.kind !== 'Namespace' && keys.some((key) => key && lowestCeiling(scope, key));
}

/** A longer notice of its own is no way past a ceiling. */
function noticeOf(scope: Scope, isCapped: boolean): number | undefined {
  const { value } = resolve(scope, 'expiry-notice');
  if (!isCapped || value === undefined) return value;
  const above = resolve(withDefaultsOnly(scope), 'expiry-notice');
  return Math.min(value, above.value ?? value);
}

/** What the marks should say now. Each comes off when no plan rests on it any more. */
export function toPromise(plans: readonly Plan[], known: Promised, now: number): Promised {
  const stands = plans.some(({ notice }) => notice?.mark === 'given');
  const toGive = plans.filter(({ notice }) => notice?.mark === 'needed' && notice.from <= now).map(({ at }) => at);
  const dueOf = ({ notice, at }: Plan): number => notice?.dueAt ?? at;
  const kept = plans.filter((plan) => plan.kept && dueOf(plan) > now).map(dueOf);
  const isOverdue = plans.some((plan) => plan.countsFrom !== undefined && dueOf(plan) <= now);
  return {
    expires: stands ? known.expires : toGive.length > 0 ? Math.min(...toGive) : undefined,
    postponedTo: isOverdue ? known.postponedTo : kept.length > 0 ? timeOf(formatTime(Math.max(...kept))) : undefined,
  };
}

/** For the Events `TtlSet` and `ExpiresSoon`. */
export function describeEnd({ object, mode }: Scope, plan: Plan): string {
  const fate = mode === 'audit' ? `Audit: ${nameOf(object)} would` : `${nameOf(object)} will`;
  const key = plan.setting?.key ?? 'ttl';
  const isPutOff = plan.notice !== undefined && plan.at > wholeSecond(plan.notice.dueAt);
  const over = [`its ${key}`, plan.kept && 'its keep-until', isPutOff && 'this notice'].filter(Boolean);
  const when = over.length > 1 ? `${over.join(' and ')} are over` : `its ${key} ends`;
  const origin = plan.setting && (key !== 'ttl' || plan.setting.cappedBy) ? ` ${describeOrigin(plan.setting)}` : '';
  const advice = plan.setting?.cappedBy ? '' : ` To keep it: ${commandLine(...keepCommand(object))}`;
  return `${fate} be deleted at ${formatTime(plan.at)}, when ${when}.${origin}${advice}`;
}
