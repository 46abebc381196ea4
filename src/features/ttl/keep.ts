import { NEVER } from '../../base/duration.js';
import { endedBy } from '../../model/freed.js';
import { isNamedKind, isOtherKind } from '../../model/kinds.js';
import type { ObjectIndex } from '../../model/object-index.js';
import type { KubeObject } from '../../model/objects.js';
import type { Plan } from '../../model/plan.js';
import { lowestCeiling, ownText, type Scope } from '../../model/scope.js';
import { type SettingKey, SETTINGS } from '../../model/settings.js';

/** A value that cannot be read is for ever. */
export function keepUntilOn(object: KubeObject | undefined): number | undefined {
  const text = ownText(object, 'keep-until');
  return text === undefined ? undefined : (SETTINGS['keep-until'].parse(text).value ?? NEVER);
}

/** The latest `keep-until` on the object, above it, or on what would go with it; or 0. */
export function latestKeepOver(
  { object, owners, namespace }: Scope,
  index: ObjectIndex,
): { by: KubeObject; until: number } {
  let [by, until] = [object, 0];
  const goesWith = endedBy(object, { action: 'delete' }, index).filter(
    (each) => each === object || mayKeepOthers(each),
  );
  for (const each of [...goesWith, ...owners, namespace]) {
    const time = keepUntilOn(each) ?? 0;
    if (each && time > until) [by, until] = [each, time];
  }
  return { by, until };
}

/** The commands read the other kinds for a plan only where they can keep a Namespace. */
function mayKeepOthers({ kind }: KubeObject): boolean {
  return !isOtherKind(kind) || isNamedKind(kind) || isNamedKind('Namespace');
}

/** Puts a lifetime's end off to that. */
export function withKeep(scope: Scope, plan: Plan, index: ObjectIndex): Plan {
  const { by, until } = latestKeepOver(scope, index);
  if (until <= plan.at || !plan.setting) return plan;

  const kept = { by, was: plan.at };
  const [bound] = boundsOf(scope, plan, plan.setting.key).sort((a, b) => a.at - b.at);
  if (!bound || until <= bound.at) return { ...plan, at: until, kept };
  return { ...plan, at: Math.max(plan.at, bound.at), kept, setting: { ...plan.setting, cappedBy: bound.by } };
}

/** How far each ceiling on the setting that would end it lets it live. */
function boundsOf(scope: Scope, plan: Plan, key: SettingKey): { at: number; by: KubeObject | 'flag' }[] {
  const { kind, createdAt } = scope.object;
  const under = (capped: SettingKey, from = plan.at): { at: number; by: KubeObject | 'flag' }[] => {
    const ceiling = lowestCeiling(scope, capped);
    return ceiling ? [{ at: from + ceiling.most, by: ceiling.by }] : [];
  };
  if (kind === 'Namespace') return [];
  const own = under(key, plan.countsFrom);
  if (key === 'idle-ttl' || key === 'default-ttl') return [...own, ...under('ttl', createdAt)];
  return key === 'failed-ttl' && own.length === 0
    ? under(kind === 'Job' ? 'job-ttl' : 'finished-ttl', plan.countsFrom)
    : own;
}
