// The notice rule: a live object whose terms change so that it ends sooner gets a notice, whatever the cause.
import { MINUTE, NEVER } from '../base/duration.js';
import { markOf } from '../model/marks.js';
import { MARKS } from '../model/names.js';
import { isLive, type KubeObject } from '../model/objects.js';
import {
  boundUnder,
  deleteUnder,
  dueUnder,
  NO_END,
  type Past,
  type Promised,
  type Terms,
  type TermsByKey,
} from '../model/terms.js';

interface Sight extends Past {
  readonly now: number;
  /** Its `expiry-notice`. */
  readonly length: number;
  /** The lifetime that its user has just typed on it, with an end that is still ahead. */
  readonly typedKey: string | undefined;
  readonly asleepSince?: number;
}

/** What is promised to an object that is seen to have these terms. */
export function review(object: KubeObject, terms: TermsByKey, sight: Sight): Promised {
  const { promised, now, typedKey, jumpedMs, asleepSince } = sight;
  const asLongAsItsAge = { from: now, to: Math.max(now, 2 * now - (object.createdAt ?? now)) };
  const end = Math.min(...Object.values(terms).map((each) => each.spared ?? dueUnder(each, each.from)));
  const sleep = Math.max(...Object.values(terms).map((each) => each.sleep ?? 0));
  if (!promised) {
    const to = Math.max(isLive(object) ? asLongAsItsAge.to : 0, markOf(object, MARKS.expires) ?? 0);
    return to > 0 ? { terms, firstEnd: end, firstSleep: sleep || undefined, notice: { from: now, to } } : NO_END;
  }
  if (!isLive(object)) return promised;

  let { notice, typed, change } = promised;
  const sooner = soonerKeys(terms, promised.terms, now, now);
  const next = asleepSince
    ? Math.min(...Object.values(terms).map((each) => deleteUnder(each, each.from, asleepSince)))
    : end;
  // It has woken, or a clock has started. The jump put off a later end, and this one must not wait for that.
  if (notice?.earlierTo !== undefined && Math.max(next, now) < notice.from)
    notice = { from: now, to: notice.earlierTo };
  if (jumpedMs) {
    const [due, over] = [next < NEVER ? next : 0, overAt(notice, sight.length)];
    const to = Math.max(due, over) + jumpedMs;
    notice = due > now ? { from: due, to, earlierTo: (notice?.earlierTo ?? over) + jumpedMs } : { from: now, to };
  }
  if (sooner.some((key) => key !== typedKey)) {
    const running = overAt(notice, sight.length) > now ? notice : undefined;
    const beyond = Math.max(longestBeyond(promised.terms), running?.beyond ?? 0);
    notice = beyond > 0 ? { ...asLongAsItsAge, beyond } : asLongAsItsAge;
  }
  if (notice !== promised.notice) typed = undefined;
  if (typedKey) typed = terms[typedKey]?.span;

  if (change && change.at <= (sight.approvedAt ?? 0)) change = undefined;
  // It may only be going back to the end that it was created with. For what was spared, that is turnover even if it has passed.
  const isAsCreated =
    end === promised.firstEnd &&
    sleep >= (promised.firstSleep ?? 0) &&
    sooner.every((key) => terms[key]?.from && (end > now || promised.terms[key]?.spared));
  if (sooner.length > 0 && !isAsCreated) {
    const bound = boundOver(promised.terms, terms, now);
    // A ceiling that it is past already may be the very mistake.
    change = { at: now, bound: change && bound <= now ? change.bound : bound, terms: change?.terms ?? promised.terms };
  }
  if (change && soonerKeys(terms, change.terms, now).length === 0) change = undefined;
  const { firstEnd, firstSleep } = promised;
  return { terms: toStore(terms, promised.terms), firstEnd, firstSleep, notice, typed, change };
}

/** When it was given. One that a jump has laid over a later end is no news before that end is. */
export function givenAt(notice: Promised['notice']): number | undefined {
  return notice?.earlierTo === undefined ? notice?.from : undefined;
}

export function overAt(notice: Promised['notice'], length: number): number {
  return notice ? Math.min(notice.to, notice.from + length) : 0;
}

/**
 * The lifetimes that end the object sooner than its earlier terms would, with the clocks as they are now: a clock that
 * moves is no change. Nothing comes sooner than an earlier end that is before `notBefore`. A shorter sleep counts too.
 */
export function soonerKeys(terms: TermsByKey, earlier: TermsByKey, now: number, notBefore = 0): string[] {
  return Object.entries(terms).flatMap(([key, own]) => {
    const from = own.from ?? now;
    let [end, deleted] = [NEVER, NEVER];
    for (const [each, old] of Object.entries(earlier)) {
      const oldFrom = each === key ? from : (terms[each] ?? old).from;
      end = Math.min(end, dueUnder(old, oldFrom));
      deleted = Math.min(deleted, deleteUnder(old, oldFrom, now));
    }
    return Math.max(dueUnder(own, from), notBefore) < end || deleteUnder(own, from, now) < deleted ? key : [];
  });
}

/** The sleep that these terms allow past a ceiling. */
export function longestBeyond(terms: TermsByKey): number {
  return Math.max(0, ...Object.values(terms).map(({ beyond = 0 }) => beyond));
}

/** The nearest ceiling of these terms, with the clocks of `clocks`. */
export function boundOver(terms: TermsByKey, clocks = terms, ifWaiting = NEVER): number {
  return Math.min(
    ...Object.entries(terms).map(([key, each]) => boundUnder(each, (clocks[key] ?? each).from ?? ifWaiting)),
  );
}

/** Each difference costs a write, so a clock that starts, or moves by a trifle, stays as it was stored. */
function toStore(terms: TermsByKey, stored: TermsByKey): TermsByKey {
  const entries = Object.entries(terms).map(([key, each]): [string, Terms] => {
    const { from } = stored[key] ?? each;
    const hasMoved = (each.from ?? NEVER) > (from ?? NEVER) + Math.min(MINUTE, each.span / 10);
    return [key, hasMoved ? each : { ...each, from }];
  });
  return Object.fromEntries(entries);
}
