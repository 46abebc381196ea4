import { formatDuration, NEVER } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { wholeSecond } from '../base/time.js';
import { isLive, isTerminating, type KubeObject } from '../model/objects.js';
import type { Facts, Plan } from '../model/plan.js';
import { missingProfileOf } from '../model/profiles.js';
import { isManaged, lowestCeiling, type Origin, resolve, type Scope, withDefaultsOnly } from '../model/scope.js';
import { KEYS, type SettingKey } from '../model/settings.js';
import { dueUnder, NO_END, type Promised, type Terms } from '../model/terms.js';
import { latestKeepOver } from './keep.js';
import { type Clock, type Doubt, type Lifetime, settingOf } from './lifetime.js';
import { boundOver, longestBeyond, overAt, review, soonerKeys } from './notice.js';
import { stillAsleepSince, withAsleep, withSleep, withSleepTerms } from './sleep.js';

/** When one lifetime ends one object. While its clock is waiting, that is as a rule never. */
export interface End extends Plan {
  readonly id: SettingKey;
  readonly setting: Origin;
  readonly clock: Clock;
  readonly terms: Terms;
  /** The end before any notice. */
  readonly due: number;
  /** The same as `at`, but a clock that is waiting begins now. */
  readonly earliest: number;
  /** A `keep-until` on `by` has put the end off from the time `was`, perhaps for ever. */
  readonly kept?: { readonly by: KubeObject; readonly was: number };
  /** It has put the end off, perhaps for as long as it lasts. */
  readonly doubt?: Doubt;
  /** Under `enforce`, and the same for each end of the object. */
  readonly promised?: Promised;
  readonly overstay?: { readonly from: number; readonly to: number };
  /** A change of terms has brought it forward, so the brake counts it, and may hold it until this time. */
  readonly brakeableUntil?: number;
}

export function isEnd(plan: Plan): plan is End {
  return 'terms' in plan;
}

/** The one that says for how long the object is asleep, if it is. */
export function sleepEndIn(plans: readonly Plan[]): End | undefined {
  return plans
    .filter(isEnd)
    .filter(({ sleep }) => sleep?.since)
    .sort((a, b) => a.at - b.at)[0];
}

export function promisedBy(plans: readonly Plan[]): Promised {
  return plans.find(isEnd)?.promised ?? NO_END;
}

/** The only place that works out an end: from the setting, the ceilings, `keep-until`, doubt, the notice and sleep. */
export function endOf(lifetimes: readonly Lifetime[], scope: Scope, facts: Facts): End[] {
  const { object, mode } = scope;
  // A profile that has been removed may be what gave it a sleep, or a longer life.
  const isOff = mode === 'off' || isTerminating(object) || missingProfileOf(scope.namespace) !== undefined;
  const ends = isOff ? [] : beforeNotice(lifetimes, scope, facts);
  if (ends.length === 0 || mode !== 'enforce') return ends.map((end) => withSleep(end, scope, facts));

  const now = Math.ceil(facts.now);
  const past = facts.pastOf(object);
  const terms = termsOf(ends);
  const { value: length = NEVER, problem } = resolve(scope, 'expiry-notice');
  const obeyed = lifetimes.filter(({ isObeyedAsTyped }) => isObeyedAsTyped).map(({ key }) => key);
  const typedKey = obeyed.find((key) => {
    const { from = 0, span = 0, last = 0 } = terms[key] ?? {};
    const isEdited =
      past.unedited && ![undefined, past.unedited.annotations?.[KEYS[key]]].includes(object.annotations?.[KEYS[key]]);
    return isEdited && now < from + span && from + span <= last;
  });
  const marked = stillAsleepSince(ends, object, facts);
  const reviewed = review(object, terms, { now, length, typedKey, asleepSince: marked, ...past });
  const promised = withAsleep(reviewed, past.promised, marked);
  const { notice, change } = promised;
  const over = problem && ends.some(({ due }) => due < overAt(notice, length)) ? NEVER : overAt(notice, length);

  // However many notices it is given, and whatever its own `expiry-notice`, it has one past a ceiling.
  const bound = boundOver(terms);
  const sleeps = ends.some((end) => end.terms.sleep);
  const isOverstaying = over > bound || (sleeps && now >= bound);
  const most = isOverstaying ? Math.min(length, resolve(withDefaultsOnly(scope), 'expiry-notice').value ?? NEVER) : 0;
  // The time for which we held it back takes nothing off its sleep.
  const from = Math.max(bound, Math.min(past.overstayFrom ?? now, now), sleeps ? (past.heldAt ?? 0) - most : 0);
  const overstay = isOverstaying ? { from, to: from + most } : undefined;
  const early = change && isLive(object) ? soonerKeys(terms, change.terms, now) : [];
  // An end that cuts a sleep short gives notice, within the sleep that the ceiling allows.
  const sleepAllowed = overstay ? Math.max(longestBeyond(terms), notice?.beyond ?? 0) : 0;
  return ends.map((end) => {
    const isWaived = !promised.terms[end.id] || (obeyed.includes(end.id) && end.terms.span === promised.typed);
    const notBefore = isWaived ? 0 : Math.min(over, (overstay?.to ?? NEVER) + (end.terms.sleep ? 0 : sleepAllowed));
    const putOff = (time: number): number => (notBefore > time ? wholeSecond(notBefore) : time);
    const brakeableUntil = early.includes(end.id) ? Math.max(change?.bound ?? 0, bound) : undefined;
    Object.assign(end, {
      at: putOff(end.at),
      earliest: putOff(end.earliest),
      promised,
      overstay,
      brakeableUntil,
    });
    return withSleep(end, scope, facts, promised.asleep, isWaived ? 0 : over);
  });
}

function beforeNotice(lifetimes: readonly Lifetime[], scope: Scope, facts: Facts): End[] {
  const { object } = scope;
  const { createdAt = facts.now } = object;
  // What is in a Namespace keeps it only for as long as the ceilings allow that object.
  function allowanceOf(inside: KubeObject): number {
    const own = { ...scope, object: inside };
    return Math.min(
      boundOver(termsOf(beforeNotice(lifetimes, own, facts))),
      (inside.createdAt ?? 0) + (lowestCeiling(own, 'ttl')?.most ?? NEVER),
    );
  }

  const applying = lifetimes.flatMap((lifetime) => {
    const clock = lifetime.clock(scope, facts);
    const setting = clock && settingOf(lifetime, scope, facts);
    const length = setting?.value ?? NEVER;
    return clock && setting && length < NEVER ? { lifetime, clock, setting, length } : [];
  });
  if (applying.length === 0 || !isManaged(scope)) return [];
  const { by, until: keep } = latestKeepOver(scope, facts.index, allowanceOf);
  const seen = facts.pastOf(object).promised?.terms;

  return applying.map(({ lifetime, clock, setting, length }): End => {
    const keys = object.kind === 'Namespace' ? [] : [setting.key, ...(lifetime.cappedBy ?? [])];
    const [own] = keys.flatMap((key) => (key !== 'ttl' && lowestCeiling(scope, key)) || []);
    const whole = keys.includes('ttl') ? lowestCeiling(scope, 'ttl') : undefined;
    const running = clock.is === 'running' ? clock : undefined;
    // A clock does not go back because the evidence of a use or a deploy has been removed.
    const from = running && Math.max(running.from, seen?.[lifetime.key]?.from ?? 0);
    const plain = {
      from,
      span: length,
      keep,
      most: Math.max(length, own?.most ?? NEVER),
      last: createdAt + (whole?.most ?? NEVER),
    };
    const terms: Terms =
      clock.is === 'spared'
        ? { span: NEVER, keep, most: NEVER, last: NEVER, spared: dueUnder(plain, clock.from) }
        : lifetime.endsInSleep
          ? withSleepTerms(plain, scope)
          : plain;
    const { span, last } = terms;

    const asked = (from ?? facts.now) + span;
    // It is no part of the terms: that a doubt has been cleared up is no change of them.
    const doubt = from === undefined ? undefined : running?.doubt?.(from, span);
    const doubted = doubt && doubt.until > Math.max(asked, keep) ? doubt : undefined;
    const lenient = doubted ? { ...terms, keep: doubted.until } : terms;
    const [due, earliest] = [dueUnder(lenient, from), dueUnder(lenient, from ?? facts.now)];
    const cappedBy =
      earliest < Math.max(asked, lenient.keep) ? (earliest === last ? whole : own)?.by : setting.cappedBy;
    const was = Math.min(asked, last);
    const kept = keep > was && !doubted ? { by, was } : undefined;
    const putOff = kept
      ? `. The keep-until of ${nameOf(by)} has put it off`
      : doubted && due > was
        ? `. That was put off, since ${doubted.why}`
        : '';
    return {
      // One by one: a spread here makes planning half as fast.
      restsOn: running?.restsOn,
      readsWorkloads: running?.readsWorkloads,
      unless: running?.unless,
      graceSeconds: running?.graceSeconds,
      id: lifetime.key,
      at: due,
      action: 'delete',
      reason: lifetime.reason,
      because: causeOf(clock, terms, setting.key, createdAt) + putOff,
      setting: { key: setting.key, source: setting.source, cappedBy },
      kept,
      doubt: doubted,
      clock,
      terms,
      due,
      earliest,
    };
  });
}

function termsOf(ends: readonly End[]): Record<string, Terms> {
  return Object.fromEntries(ends.map(({ id, terms }) => [id, terms]));
}

function causeOf(clock: Clock, { from = NEVER, span, last }: Terms, key: SettingKey, createdAt: number): string {
  if (last < from + span) return `it has reached the ceiling of ${formatDuration(last - createdAt)} on its ttl`;
  if (clock.is === 'running') return clock.because(formatDuration(span), { key, from });
  return clock.is === 'waiting' ? `its ${key} ends it ${formatDuration(span)} after ${clock.until}` : clock.why;
}
