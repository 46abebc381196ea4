import { NEVER, SECOND } from '../../base/duration.js';
import { formatTime, wholeSecond } from '../../base/time.js';
import type { Doubt, Lifetime } from '../../lifetimes/lifetime.js';
import type { Outage } from '../../model/evidence.js';
import { ownText, resolve } from '../../model/scope.js';
import { deployAtFirstSight } from './deploys.js';
import { mayExpire, whyNoOwnLifetime } from './own-lifetime.js';

export const IDLE_TTL: Lifetime = {
  key: 'idle-ttl',
  reason: 'TtlExpired',
  endsInSleep: true,
  cappedBy: ['ttl'],
  clock(scope, facts) {
    const { object } = scope;
    if (ownText(object, 'idle-ttl') === undefined || !mayExpire(scope, facts.index)) return undefined;
    const { at, what } = facts.deployOf(object) ?? deployAtFirstSight(object, facts.index, facts.now);
    return {
      is: 'running',
      from: at,
      because: (ttl, { from }) =>
        `its idle-ttl of ${ttl} is over. It was last deployed at ${formatTime(from)}${from > at ? '' : `, when ${what}`}`,
      doubt: (from, span) => lengthened(from, span, facts.outages, resolve(scope, 'expiry-notice').value ?? NEVER),
    };
  },
  whyVoid: whyNoOwnLifetime,
};

/** By each outage that it overlapped: at most by a notice, which does not run out while we are away. */
function lengthened(from: number, span: number, outages: readonly Outage[], notice: number): Doubt | undefined {
  let [until, most] = [from + span, from + span + notice];
  for (const outage of outages) {
    if (outage.to <= from + SECOND || outage.from >= until) continue;
    if (outage.to > from + span) most = Math.max(most, outage.to + notice);
    until = Math.min(until + outage.to - Math.max(outage.from, from), most);
  }
  const why = 'kube-tether was not running for part of that time';
  return until > from + span ? { until: wholeSecond(until), why } : undefined;
}
