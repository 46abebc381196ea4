import { alternatives, withArticle } from '../base/text.js';
import { resolveFinishedTtl, whyNoOwnersCovered } from '../features/leftovers/finished.js';
import { hasOtherOwner } from '../features/owners/reference.js';
import { LIFETIMES } from '../features/planners.js';
import { defaultTtlOf } from '../features/ttl/default-ttl.js';
import { whatOutlives } from '../features/ttl/own-lifetime.js';
import { resolveFailedTtl } from '../lifetimes/failed-ttl.js';
import { canSleep } from '../lifetimes/sleep.js';
import { fullName } from '../model/kind-lists.js';
import { isNamedKind, isOtherKind, KINDS } from '../model/kinds.js';
import { isPod, type KubeObject } from '../model/objects.js';
import { describeCeiling, describeControlled, describeMissingProfile, describeSource } from '../model/plan-text.js';
import { ownText, resolve, type Resolved, type Scope } from '../model/scope.js';
import {
  appliesOnceNamed,
  appliesTo,
  isInherited,
  isLifetime,
  KEYS,
  type SettingKey,
  SETTINGS,
} from '../model/settings.js';

/** Why a setting on this very object does nothing, and what to use. It reads after the key's name. */
export function whyVoid(scope: Scope, key: SettingKey, before?: KubeObject): string | undefined {
  const { kind } = scope.object;
  if (!appliesTo(key, kind)) return whyNotOnKind(kind, key, fullName(KINDS[kind]));
  const isHandedDown = kind === 'Namespace' && isInherited(key);
  const missing = isLifetime(key) && describeMissingProfile(scope.namespace);
  if (missing) return `has no effect while ${missing}`;
  return whyShadowed(scope, key, before) ?? (isHandedDown ? undefined : whySwitchedOff(scope, key));
}

/** What a ceiling makes of a setting on this very object. It reads after the key's name. */
export function whyCapped(scope: Scope, key: SettingKey): string | undefined {
  const { text = '', cappedBy } = resolveAsApplied(scope, key);
  return cappedBy && `is taken as ${text}, ${describeCeiling(cappedBy)}`;
}

/** With the defaults and ceilings that depend on the object. */
export function resolveAsApplied(scope: Scope, key: SettingKey): Resolved<unknown> {
  const { object } = scope;
  if (key === 'finished-ttl' && isPod(object)) return resolveFinishedTtl(scope);
  if (key === 'ttl') return resolve(scope, key, ownText(object, key) && defaultTtlOf(scope)?.text);
  const failed = key === 'failed-ttl' && resolveFailedTtl(scope, usualKeyOf(object));
  return failed && failed.key === key ? failed : resolve(scope, key);
}

/** What a lifetime on this very object fails to do. It reads after the key's name. */
export function whyPartial({ object }: Scope, key: SettingKey): string | undefined {
  return isOwnLifetime(key) ? whatOutlives(object, key) : undefined;
}

/** `resource` is the kind as the server's lists take it. */
export function whyNotOnKind(kind: string, key: SettingKey, resource: string): string {
  const place = `put it on ${withArticle(alternatives(SETTINGS[key].kinds.filter((each) => each !== 'named')))}`;
  const remedy = isOwnLifetime(key) && isOtherKind(kind) ? `give it a ${KEYS.owner} that has a ttl` : place;
  const naming = appliesOnceNamed(key, kind) ? `, or have ${resource} added to the server's --lifetime-kinds` : '';
  return `means nothing on ${withArticle(kind)}: ${remedy}${naming}`;
}

function whyShadowed(scope: Scope, key: SettingKey, before: KubeObject | undefined): string | undefined {
  const { object } = scope;
  switch (key) {
    case 'owner':
      if (object.provenance?.keepMark)
        return `is not bound, since the object has ${object.provenance.keepMark}: remove one of them`;
      return (
        describeControlled(object) ??
        (hasOtherOwner(object, before) ? 'has no effect: this object already has an owner' : undefined)
      );
    case 'sleep':
      if (canSleep(object)) return describeControlled(object);
      return `means nothing on ${withArticle(object.kind)}: only a parent or a Namespace sleeps`;
    case 'finished-owners':
      return whyNoOwnersCovered(scope);
    case 'init-timeout':
      if (!isPod(object) || !object.lacksInit) return undefined;
      return `means nothing on a Pod that has no ordinary init container: use ${KEYS['pending-timeout']}`;
    case 'keep-until':
      if (!isOtherKind(object.kind) || isNamedKind(object.kind)) return undefined;
      if (isNamedKind('Namespace') && !ownText(object, 'owner')) return undefined;
      return `does not keep ${withArticle(object.kind)} from going with its owner: put it on that owner`;
    default:
      return LIFETIMES.find((each) => each.key === (key === 'failed-ttl' ? usualKeyOf(object) : key))?.whyVoid?.(scope);
  }
}

function whySwitchedOff(scope: Scope, key: SettingKey): string | undefined {
  const offBy = (by: 'ignore' | 'teardown', wanted: string): string | undefined => {
    const { value, text = '', source } = resolve(scope, by);
    // An ignored object's keep-until still keeps what is above it.
    if (key === by || key === 'keep-until' || value === wanted) return undefined;
    const where = describeSource(source === 'default' ? 'flag' : source, by);
    return `has no effect while ${by} is ${text} (from ${where}): set ${KEYS[by]}=${wanted} here`;
  };
  return offBy('ignore', 'false') ?? (key === 'teardown-timeout' ? offBy('teardown', 'on') : undefined);
}

/** The lifetime that `failed-ttl` is a variant of. */
function usualKeyOf({ kind }: KubeObject): 'job-ttl' | 'finished-ttl' {
  return kind === 'Job' ? 'job-ttl' : 'finished-ttl';
}

export function isOwnLifetime(key: SettingKey): boolean {
  return isLifetime(key) && appliesOnceNamed(key, 'Namespace');
}
