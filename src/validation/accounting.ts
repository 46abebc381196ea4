import type { Admission } from '../model/admission.js';
import { LABELS } from '../model/names.js';
import { ownText } from '../model/scope.js';
import { isLifetime, KEYS, SETTING_KEYS } from '../model/settings.js';
import { isTypedByUser } from './keys.js';

/** The lifetimes that this request sets or changes, or on a Namespace any setting. A removal is null. */
export function changesToRecord(admission: Admission): Record<string, string | null> | undefined {
  const { object, old, dryRun } = admission;
  if (dryRun || !isTypedByUser(admission)) return undefined;
  const isNamespace = object.kind === 'Namespace';
  const changed = SETTING_KEYS.filter(
    (key) => isNamespace || isLifetime(key) || key === 'keep-until' || key === 'sleep',
  )
    .filter((key) => ownText(object, key) !== ownText(old, key))
    .map((key): [string, string | null] => [KEYS[key], ownText(object, key)?.slice(0, 200) ?? null]);
  const mode = object.labels?.[LABELS.mode];
  if (isNamespace && mode !== old?.labels?.[LABELS.mode]) changed.push([LABELS.mode, mode ?? null]);
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}
