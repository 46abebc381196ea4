// The last step of an end: a parent or Namespace sleeps before it is deleted.
import { NEVER } from '../base/duration.js';
import { formatTime, wholeSecond } from '../base/time.js';
import { handleOn, topParentsIn, wakeCommand } from '../model/keep-advice.js';
import { isParent, type KubeObject } from '../model/objects.js';
import type { Facts } from '../model/plan.js';
import { resolve, type Scope, withDefaultsOnly } from '../model/scope.js';
import { boundUnder, deleteUnder, dueUnder, type Promised, type Terms } from '../model/terms.js';
import type { End } from './end.js';

export function canSleep(object: KubeObject): boolean {
  return object.kind === 'Namespace' || (isParent(object) && object.kind !== 'Job');
}

/** A `sleep` that cannot be read has no end. Past a ceiling, only what the namespace gives counts. */
export function withSleepTerms(terms: Terms, scope: Scope): Terms {
  const sleepIn = (each: Scope): number => resolve(each, 'sleep').value ?? NEVER;
  const sleep = canSleep(scope.object) ? sleepIn(scope) : 0;
  if (sleep === 0) return terms;
  return { ...terms, sleep, beyond: boundUnder(terms, 0) < NEVER ? sleepIn(withDefaultsOnly(scope)) : undefined };
}

/** It sleeps until each end that could put it to sleep has moved into the future. A notice moves only the delete. */
export function stillAsleepSince(ends: readonly End[], object: KubeObject, facts: Facts): number | undefined {
  const sleepy = ends.filter(({ terms }) => terms.sleep);
  const since = sleepy.length > 0 ? facts.asleepSince(object) : undefined;
  const isDue = ({ terms }: End): boolean => dueUnder(terms, terms.from) <= Math.max(facts.now, since ?? 0);
  return sleepy.some(isDue) ? since : undefined;
}

/** A mark from before its notice is of an earlier sleep, unless that has gone on without a break. */
export function withAsleep(promised: Promised, earlier: Promised | undefined, since: number | undefined): Promised {
  const counts = since && (!earlier || earlier.asleep === since || since >= (promised.notice?.from ?? 0));
  return counts ? { ...promised, asleep: since } : promised;
}

/** Turns an end into the sleep that comes first, or into the delete that ends it. `over` is when its notice is. */
export function withSleep(end: End, scope: Scope, { now, index }: Facts, since?: number, over = 0): End {
  const { terms, clock, overstay, promised } = end;
  if (!terms.sleep || end.at === NEVER) return end;
  const start = since ? Math.max(since, dueUnder(terms, terms.from)) : wholeSecond(Math.max(end.at, now));
  const [bound, planned] = [boundUnder(terms, terms.from), deleteUnder(terms, terms.from, start)];
  // Its pods were back while we were down. An `idle-ttl` allows for a use that we did not see.
  const doubt = since && clock.is === 'running' ? clock.doubt?.(start, planned - start) : undefined;
  const due = Math.max(planned, Math.min(doubt?.until ?? 0, bound + (terms.beyond ?? 0)));
  // Whatever becomes of its marks, it has one notice and one sleep past a ceiling.
  const beyond = Math.max(
    terms.beyond ?? NEVER,
    promised?.change?.terms[end.id]?.beyond ?? 0,
    promised?.notice?.beyond ?? 0,
  );
  const until = wholeSecond(Math.min(Math.max(due, over), (overstay?.to ?? NEVER) + beyond));
  const wake =
    bound > Math.max(start, now)
      ? wakeCommand(handleOn(scope, Math.max(start, now), topParentsIn(scope, index)))
      : undefined;

  if (!since && until > start) return { ...end, action: 'sleep', sleep: { until, wake } };
  if (!since) {
    // The ceiling leaves no whole second to sleep in, but may still be ahead.
    const at = Math.min(until, wholeSecond(bound));
    return at > end.at ? { ...end, at, earliest: at, due: at } : end;
  }
  return {
    ...end,
    at: until,
    earliest: until,
    due: Math.min(wholeSecond(due), until),
    sleep: { since, until, wake },
    because: `${end.because}. It fell asleep at ${formatTime(since)}, and that sleep is over`,
  };
}
