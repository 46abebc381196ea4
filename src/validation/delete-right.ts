import { NEVER } from '../base/duration.js';
import { nameOf, quote } from '../base/text.js';
import { keepUntilOn } from '../lifetimes/keep.js';
import { type Admission, deny, type Verdict } from '../model/admission.js';
import { isWorkloadKind, type Kind } from '../model/kinds.js';
import { LABELS, MARKS } from '../model/names.js';
import type { KubeObject } from '../model/objects.js';
import { hasScratchLabel } from '../model/pod-roles.js';
import { ownText, resolve } from '../model/scope.js';
import { expiryOf, parseTtl } from '../model/setting-forms.js';
import {
  appliesOnceNamed,
  appliesTo,
  isLifetime,
  KEYS,
  SETTING_KEYS,
  type SettingKey,
  SETTINGS,
} from '../model/settings.js';

/** The settings that can get an object of this kind deleted. On a kind that is not named yet, they would once it is. */
export function keysThatMayEnd(kind: Kind): SettingKey[] {
  const applies = isWorkloadKind(kind) ? appliesTo : appliesOnceNamed;
  return SETTING_KEYS.filter((key) => SETTINGS[key].needsDeleteRight && applies(key, kind));
}

/** The keys that this update sets and that can get the object deleted. Whoever may edit a namespace sets its defaults. */
export function keysNeedingDeleteRight(admission: Admission): string[] {
  const { object, old } = admission;
  if (!old) return [];
  const sooner = keysThatMayEnd(object.kind).filter((key) =>
    mayEndSooner(key, textOn(old, key), textOn(object, key), old.createdAt ?? 0),
  );
  const isRelabelled = (key: SettingKey): boolean =>
    object.profile !== old.profile && [old, object].every((each) => each.annotations?.[KEYS[key]] === undefined);
  const keys = [
    ...new Set(
      [...sooner, ...hastenedBy(admission, old)].map((key) => (isRelabelled(key) ? LABELS.profile : KEYS[key])),
    ),
  ];
  // Anyone can claim our field manager, and with it put back terms that we signed long ago.
  for (const mark of [MARKS.terms, MARKS.madeBy]) {
    if (![undefined, old.annotations?.[mark]].includes(object.annotations?.[mark])) keys.push(mark);
  }
  const relabelled = object.labels?.[LABELS.scratch] !== old.labels?.[LABELS.scratch] || !hasScratchLabel(old);
  return relabelled && hasScratchLabel(object) ? [...keys, LABELS.scratch] : keys;
}

function mayEndSooner(
  key: SettingKey,
  before: string | undefined,
  text: string | undefined,
  createdAt: number,
): boolean {
  if (text === undefined || text === before) return false;
  if (!isLifetime(key)) return text.trim().toLowerCase() !== 'none';
  const [was, is] = [before, text].map((each) => parseTtl(each ?? 'never').value);
  return !is || expiryOf(is, createdAt) < (was ? expiryOf(was, createdAt) : NEVER);
}

/** The keys whose change can bring an end nearer. On a Namespace that has no lifetime of its own, they are only defaults. */
function hastenedBy(admission: Admission, old: KubeObject): SettingKey[] {
  const { object, now } = admission;
  const isOnlyDefaults = object.kind === 'Namespace' && !keysThatMayEnd(object.kind).some((key) => textOn(object, key));
  if (isOnlyDefaults) return [];
  const [keptBefore = 0, kept = 0] = [old, object].map(keepUntilOn);
  const valueOn = (each: KubeObject, key: 'expiry-notice' | 'sleep'): number =>
    resolve({ ...admission, object: each, namespace: each.kind === 'Namespace' ? each : admission.namespace }, key)
      .value ?? NEVER;
  const lowered = (['expiry-notice', 'sleep'] as const).filter((key) => valueOn(object, key) < valueOn(old, key));
  return kept < keptBefore && keptBefore > now ? ['keep-until', ...lowered] : lowered;
}

function textOn(object: KubeObject, key: SettingKey): string | undefined {
  return isWorkloadKind(object.kind)
    ? ownText(object, key)
    : (object.annotations?.[KEYS[key]] ?? object.profile?.settings[key]);
}

export function denyBorrowedRight(
  { object, user }: Pick<Admission, 'object' | 'user'>,
  keys: readonly string[],
): Verdict {
  const isChange = (key: string): boolean =>
    key === KEYS['keep-until'] || (object.annotations?.[key] ?? object.labels?.[key]) === undefined;
  const verb = keys.some(isChange) ? 'changing' : 'setting';
  const who = quote(user.username ?? '');
  return deny(`${verb} ${keys.join(' and ')} can get ${nameOf(object)} deleted, and ${who} may not delete it`);
}
