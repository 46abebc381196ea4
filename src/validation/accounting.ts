import type { Admission } from '../model/admission.js';
import { LABELS } from '../model/names.js';
import { annotatedText } from '../model/scope.js';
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
    .filter((key) => annotatedText(object, key) !== annotatedText(old, key))
    .map((key): [string, string | null] => [KEYS[key], annotatedText(object, key)?.slice(0, 200) ?? null]);
  for (const key of isNamespace ? [LABELS.mode, LABELS.profile] : []) {
    if (object.labels?.[key] !== old?.labels?.[key]) changed.push([key, object.labels?.[key] ?? null]);
  }
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}
