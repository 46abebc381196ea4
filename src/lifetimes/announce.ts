import { NEVER } from '../base/duration.js';
import { commandLine, nameOf } from '../base/text.js';
import { keepCommand, wakeCommand } from '../model/keep-advice.js';
import type { KubeObject } from '../model/objects.js';
import { describeFate, describeOrigin } from '../model/plan-text.js';
import { resolve, type Scope } from '../model/scope.js';
import { boundUnder } from '../model/terms.js';
import type { End } from './end.js';

/** Its owner did not ask for this end. */
export function isUnexpected({ at, due, brakeableUntil }: End): boolean {
  return at > due || brakeableUntil !== undefined;
}

/** It gets the Event `ExpiresSoon`. */
export function isAnnounced(end: End): boolean {
  return end.at < NEVER && (end.reason === 'TtlExpired' || isUnexpected(end));
}

/** From when it gets that. */
export function warnedFrom(scope: Scope, { at }: End): number {
  return at - (resolve(scope, 'expiry-notice').value ?? NEVER);
}

/** The command that keeps it by a `keep-until` on `handle`, unless a ceiling allows no more. */
export function adviceFor({ at, earliest, terms, setting, sleep }: End, handle: KubeObject): string | undefined {
  if (sleep?.since) return sleep.wake && wakeCommand(handle);
  const isCapped = setting.cappedBy !== undefined || (at < NEVER && boundUnder(terms, terms.from) <= at);
  return isCapped ? undefined : commandLine(...keepCommand(handle, earliest));
}

/** For the Events `TtlSet` and `ExpiresSoon`. */
export function describeEnd({ object, mode }: Scope, end: End, handle: KubeObject): string {
  const { at, due, kept, setting, sleep } = end;
  const fate = mode === 'audit' ? `Audit: ${nameOf(object)} would` : `${nameOf(object)} will`;
  const { key, cappedBy } = setting;
  const own = sleep?.since ? ['its sleep'] : [`its ${key}`, kept && 'its keep-until'];
  const over = [...own, at > due && 'this notice'].filter(Boolean);
  const when = over.length > 1 ? `${over.join(' and ')} are over` : `${over.join()} ends`;
  const sequel =
    end.action === 'sleep' && sleep && sleep.until < NEVER
      ? `, and ${describeFate({ action: 'delete', at: sleep.until })}`
      : '';
  const origin = key !== 'ttl' || cappedBy ? ` ${describeOrigin(setting)}` : '';
  const advice = adviceFor(end, handle);
  return `${fate} be ${describeFate({ action: end.action, at })}, when ${when}${sequel}.${origin}${advice ? ` To keep it: ${advice}` : ''}`;
}
