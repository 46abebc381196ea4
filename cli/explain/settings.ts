import { nameOf } from '../../src/base/text.js';
import { overridesImageTimeout } from '../../src/features/pending/deadline.js';
import { contactOf, createdBy } from '../../src/model/people.js';
import { describeMissingProfile, describeSource, placeOf } from '../../src/model/plan-text.js';
import { holdsCopiedSettings, type Origin, resolveUncapped, type Scope } from '../../src/model/scope.js';
import { appliesTo, KEYS, SETTING_KEYS, type SettingKey } from '../../src/model/settings.js';
import { resolveAsApplied, whyPartial, whyVoid } from '../../src/validation/void.js';

export interface ShownSetting {
  readonly key: SettingKey;
  readonly value: string | undefined;
  /** An object, a profile, "flag" or "default". */
  readonly from: string;
  readonly remark: string | undefined;
}

/** Each setting that means something on this object or is set on it, as the controller resolves it. */
export function settingsOf(scope: Scope): ShownSetting[] {
  const { object } = scope;
  const textOn = (key: SettingKey): string | undefined =>
    holdsCopiedSettings(object) ? undefined : object.annotations?.[KEYS[key]];
  return SETTING_KEYS.flatMap((key): ShownSetting | [] => {
    const isVoid = textOn(key) !== undefined && whyVoid(scope, key);
    if (isVoid) return { key, value: textOn(key), from: nameOf(object), remark: isVoid };
    const resolved = resolveAsApplied(scope, key);
    const { text, source, problem } = resolved;
    const creator = key === 'contact' && source === 'default' && contactOf(scope);
    if (creator)
      return { key, value: creator, from: source, remark: createdBy(scope) ? 'its creator' : 'who set its lifetime' };
    const boundsIt = (key === 'brake' || key === 'ceilings') && source !== 'default';
    if (!appliesTo(key, object.kind) && !boundsIt) return [];
    return {
      key,
      value: text,
      from: placeOf(source, key),
      remark:
        problem ??
        (source === object ? (whyVoid(scope, key) ?? whyPartial(scope, key)) : undefined) ??
        remarkOn(scope, resolved),
    };
  });
}

function remarkOn(scope: Scope, { key, source, cappedBy }: Origin): string | undefined {
  if (cappedBy)
    return `${resolveUncapped(scope, key).text ?? 'the default'} is capped by ${describeSource(cappedBy, 'ceilings')}`;
  if ((key === 'finished-ttl' || key === 'detached-ttl') && source === 'default') return 'it depends on the pod';
  if (key === 'pending-action' && source === 'default') return describeMissingProfile(scope.namespace);
  if (key === 'image-timeout' && overridesImageTimeout(scope))
    return 'ignored: pending-timeout is set at a more specific level';
  if (key === 'ceilings' && source !== 'flag' && scope.flags.ceilings) return `and the flag's: ${scope.flags.ceilings}`;
  const isImplied = typeof source !== 'string' && !source.profile && source.annotations?.[KEYS[key]] === undefined;
  return isImplied ? 'a Helm hook' : undefined;
}
