import { NEVER } from '../base/duration.js';
import { commandLine, nameOf } from '../base/text.js';
import { handleOn, keepCommand, wakeCommand } from '../model/keep-advice.js';
import type { KubeObject } from '../model/objects.js';
import { describeFate, describeOrigin } from '../model/plan-text.js';
import { profileBehind } from '../model/profiles.js';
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

/** The command that keeps it, unless a ceiling allows no more. For a Namespace it names one of the objects `inside`. */
export function adviceFor(scope: Scope, end: End, inside: readonly KubeObject[]): string | undefined {
  const { at, earliest, terms, setting, sleep } = end;
  const handle = handleOn(scope, earliest, inside);
  if (sleep?.since) return sleep.wake && wakeCommand(handle);
  const isCapped = setting.cappedBy !== undefined || (at < NEVER && boundUnder(terms, terms.from) <= at);
  return isCapped ? undefined : commandLine(...keepCommand(handle, earliest));
}

/** For the Events `TtlSet` and `ExpiresSoon`. */
export function describeEnd(scope: Scope, end: End, inside: readonly KubeObject[]): string {
  const { object, mode } = scope;
  const { at, due, kept, setting, sleep } = end;
  const fate = mode === 'audit' ? `Audit: ${nameOf(object)} would` : `${nameOf(object)} will`;
  const { key, cappedBy } = setting;
  const isItsOwnTtl = key === 'ttl' && !cappedBy && !profileBehind(object, key);
  const own = sleep?.since ? ['its sleep'] : [`its ${key}`, kept && 'its keep-until'];
  const over = [...own, at > due && 'this notice'].filter(Boolean);
  const when = over.length > 1 ? `${over.join(' and ')} are over` : `${over.join()} ends`;
  const sequel =
    end.action === 'sleep' && sleep && sleep.until < NEVER
      ? `, and ${describeFate({ action: 'delete', at: sleep.until })}`
      : '';
  const origin = isItsOwnTtl ? '' : ` ${describeOrigin(setting)}`;
  const advice = adviceFor(scope, end, inside);
  return `${fate} be ${describeFate({ action: end.action, at })}, when ${when}${sequel}.${origin}${advice ? ` To keep it: ${advice}` : ''}`;
}
