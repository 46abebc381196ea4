import { formatDuration, NEVER } from '../base/duration.js';
import { isTerminating, type KubeObject } from '../model/objects.js';
import type { Facts, Plan } from '../model/plan.js';
import { isManaged, lowestCeiling, type Origin, type Scope } from '../model/scope.js';
import type { SettingKey } from '../model/settings.js';
import { latestKeepOver } from './keep.js';
import { type Clock, type Lifetime, settingOf } from './lifetime.js';

/** When one lifetime ends one object. While its clock is waiting, that is as a rule never. */
export interface End extends Plan {
  readonly id: SettingKey;
  readonly setting: Origin;
  readonly clock: Clock;
  readonly span: number;
  /** If its clock is waiting: the end, were that to begin now. */
  readonly earliest: number;
}

export function isEnd(plan: Plan): plan is End {
  return 'clock' in plan;
}

/** The only place that works out an end: from the setting, the ceilings and `keep-until`, in this order. */
export function endOf(lifetimes: readonly Lifetime[], scope: Scope, facts: Facts): End[] {
  if (scope.mode === 'off' || isTerminating(scope.object)) return [];
  return lifetimes.flatMap((lifetime) => byTerms(lifetime, scope, facts) ?? []);
}

function byTerms(lifetime: Lifetime, scope: Scope, facts: Facts): End | undefined {
  const clock = lifetime.clock(scope, facts);
  const setting = clock && settingOf(lifetime, scope);
  const span = setting?.value ?? NEVER;
  const { kind, createdAt = facts.now } = scope.object;
  if (!clock || !setting || span === NEVER || !isManaged(scope)) return undefined;

  const keys = kind === 'Namespace' ? [] : [setting.key, ...(lifetime.cappedBy ?? [])];
  const [own] = keys.flatMap((key) => (key !== 'ttl' && lowestCeiling(scope, key)) || []);
  const whole = keys.includes('ttl') ? lowestCeiling(scope, 'ttl') : undefined;
  const keep = latestKeepOver(scope, facts.index);
  const from = clock.is === 'running' ? clock.from : facts.now;
  const [most, last] = [Math.max(span, own?.most ?? NEVER), createdAt + (whole?.most ?? NEVER)];
  const asked = Math.max(from + span, keep.until);
  const earliest = Math.min(asked, from + most, last);
  const cappedBy: KubeObject | 'flag' | undefined =
    earliest < asked ? (earliest === last ? whole : own)?.by : setting.cappedBy;
  const was = Math.min(from + span, last);
  const running = clock.is === 'running' ? clock : undefined;
  return {
    id: lifetime.key,
    at: clock.is === 'running' ? earliest : last,
    action: 'delete',
    reason: lifetime.reason,
    because:
      running && from + span <= last
        ? running.because(formatDuration(span), { key: setting.key, from })
        : `it has reached the ceiling of ${formatDuration(last - createdAt)} on its ttl`,
    setting: { key: setting.key, source: setting.source, cappedBy },
    kept: keep.until > was ? { by: keep.by, was } : undefined,
    countsFrom: last < from + span ? createdAt : from,
    unexpected: running?.unexpected,
    clock,
    span,
    earliest,
    restsOn: running?.restsOn,
    readsPods: running?.readsPods,
    unless: running?.unless,
    graceSeconds: running?.graceSeconds,
  };
}
