import { commandLine, nameOf } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { keepCommand } from '../model/objects.js';
import { describeOrigin } from '../model/plan-text.js';
import type { Scope } from '../model/scope.js';
import type { End } from './end.js';

/** Its owner did not ask for this end. */
export function isUnexpected({ at, due, brakeableUntil }: End): boolean {
  return at > due || brakeableUntil !== undefined;
}

/** For the Events `TtlSet` and `ExpiresSoon`. */
export function describeEnd({ object, mode }: Scope, { at, due, kept, setting }: End): string {
  const fate = mode === 'audit' ? `Audit: ${nameOf(object)} would` : `${nameOf(object)} will`;
  const { key, cappedBy } = setting;
  const over = [`its ${key}`, kept && 'its keep-until', at > due && 'this notice'].filter(Boolean);
  const when = over.length > 1 ? `${over.join(' and ')} are over` : `its ${key} ends`;
  const origin = key !== 'ttl' || cappedBy ? ` ${describeOrigin(setting)}` : '';
  const advice = cappedBy ? '' : ` To keep it: ${commandLine(...keepCommand(object))}`;
  return `${fate} be deleted at ${formatTime(at)}, when ${when}.${origin}${advice}`;
}
