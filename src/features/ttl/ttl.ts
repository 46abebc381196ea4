import { formatDuration, NEVER, SECOND } from '../../base/duration.js';
import { formatTime, latest } from '../../base/time.js';
import { isNamedKind } from '../../model/kinds.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { controllerOf, isTerminating, type KubeObject } from '../../model/objects.js';
import type { Facts, Plan } from '../../model/plan.js';
import {
  isManaged,
  lowestCeiling,
  ownText,
  resolve,
  type Resolved,
  resolveUncapped,
  type Scope,
} from '../../model/scope.js';
import type { SettingValues } from '../../model/settings.js';
import { defaultTtlOf } from './default-ttl.js';
import { whyNamedStays } from './named-kinds.js';

export const TTL_EXPIRED = 'TtlExpired';

export function expiryOf(ttl: SettingValues['ttl'], createdAt: number): number {
  return 'at' in ttl ? ttl.at : createdAt + ttl.after;
}

/** A time that the first release could not read: a date alone, or one without colons. */
export function isNewSpelling(text: string): boolean {
  return /^\s*\d{4}-\d\d-\d\d(?![T ]\d\d:)/i.test(text);
}

type End = Pick<Plan, 'at' | 'because' | 'countsFrom' | 'unexpected' | 'readsPods'> & {
  readonly setting: Resolved<unknown>;
};

/** The earliest end by `ttl`, `idle-ttl` or `default-ttl`, under the ceiling on `ttl`. */
export function planForTtl(scope: Scope, facts: Facts): Plan | undefined {
  const { object } = scope;
  if (controllerOf(object) || isTerminating(object) || object.createdAt === undefined) return undefined;
  const hasOwn = (ownText(object, 'ttl') ?? ownText(object, 'idle-ttl')) !== undefined;
  if (!(hasOwn || defaultTtlOf(scope)) || !isManaged(scope)) return undefined;
  // Before the ends are worked out, so that one that was past all the while counts as first seen when this lifts.
  if (isNamedKind(object.kind) && whyNamedStays(scope, facts.index)) return undefined;
  const own = [byTtl(scope, object.createdAt, facts), byIdleTtl(scope, facts.index)].filter((end) => end !== undefined);
  const byDefault = (): End | undefined => byDefaultTtl(scope, facts.index);
  const end = own.sort((a, b) => (a.at < b.at ? -1 : 1))[0] ?? byDefault();
  if (!end) return undefined;
  const plan: Plan = { action: 'delete', reason: TTL_EXPIRED, ...end };

  const ceiling = object.kind === 'Namespace' ? undefined : lowestCeiling(scope, 'ttl');
  const bound = object.createdAt + (ceiling?.most ?? NEVER);
  // A ceiling gives no end to what would have none, and what cannot be read deletes nothing.
  const mortalBy = end.at < NEVER ? end : own.every(({ setting }) => !setting.problem) && byDefault();
  if (!ceiling || end.at <= bound || !mortalBy) return end.at < NEVER ? plan : undefined;
  const because = `it has reached the ceiling of ${formatDuration(ceiling.most)} on its ttl`;
  return {
    ...plan,
    at: bound,
    readsPods: mortalBy.readsPods,
    countsFrom: object.createdAt,
    because,
    setting: { ...end.setting, cappedBy: ceiling.by },
  };
}

function byTtl(scope: Scope, createdAt: number, facts: Facts): End | undefined {
  const { object } = scope;
  if (ownText(object, 'ttl') === undefined) return undefined;
  const setting = resolveUncapped(scope, 'ttl');
  const { value: ttl = { after: NEVER }, text = '' } = setting;
  const at = expiryOf(ttl, createdAt);
  const because = `its ttl ${'at' in ttl ? `until ${formatTime(at)}` : `of ${formatDuration(ttl.after)}`} is over`;
  // It may have lain there unheeded: before its kind was named, under audit, or as a time that the first release could not read.
  const wasVoid = (isNamedKind(object.kind) || isNewSpelling(text)) && at <= facts.firstSeen(`${scope.mode} ${text}`);
  // Something kept it past its end, and this write, which no leader saw, may have taken that away.
  const { deployedAt = 0 } = object;
  const wasUnkept = deployedAt > Math.max(at, createdAt + SECOND) && deployedAt < facts.watchingSince;
  return { at, because, setting, countsFrom: createdAt, unexpected: wasVoid || wasUnkept };
}

function byIdleTtl(scope: Scope, index: ObjectIndex): End | undefined {
  if (ownText(scope.object, 'idle-ttl') === undefined) return undefined;
  const setting = resolve(scope, 'idle-ttl');
  const [ttl, countsFrom] = [setting.value ?? NEVER, lastDeployOf(scope.object, index) ?? NEVER];
  const because = `it was last deployed at ${formatTime(countsFrom)}, and its idle-ttl of ${formatDuration(ttl)} is over`;
  return { at: countsFrom + ttl, because, setting, countsFrom, unexpected: true };
}

function byDefaultTtl(scope: Scope, index: ObjectIndex): End | undefined {
  const { object } = scope;
  const setting = defaultTtlOf(scope);
  const isClaim = object.kind === 'PersistentVolumeClaim';
  if (!setting?.value || (isClaim && index.podsMounting(object).size > 0)) return undefined;
  const { createdAt: countsFrom = NEVER } = object;
  const because = `it has no lifetime of its own, and the default-ttl of ${formatDuration(setting.value)} is over`;
  return { at: countsFrom + setting.value, because, setting, countsFrom, unexpected: true, readsPods: isClaim };
}

/** For a Namespace, the newest among it and what in it has no owner. */
export function lastDeployOf(object: KubeObject, index: ObjectIndex): number | undefined {
  const contents = object.kind === 'Namespace' ? index.inNamespace(object.name) : [];
  const deployed = [object, ...contents.filter(({ ownerReferences }) => ownerReferences.length === 0)];
  const time = latest(deployed.map(({ deployedAt }) => deployedAt));
  return time > 0 ? latest([time, object.createdAt]) : undefined;
}

/** What the ceiling on `ttl` makes of an object's own, where that depends on a `default-ttl`. */
export function resolveTtl(scope: Scope): Resolved<SettingValues['ttl']> {
  return resolve(scope, 'ttl', ownText(scope.object, 'ttl') && defaultTtlOf(scope)?.text);
}
