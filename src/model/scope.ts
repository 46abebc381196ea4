import { formatDuration, NEVER } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { isCustomParent, ownerKindOf } from './kinds.js';
import { FINALIZER, FOREIGN_ANNOTATIONS, LABELS, MARKS } from './names.js';
import { controllerOf, isMirror, type OwnerReference, type KubeObject } from './objects.js';
import { type Profile, profileBehind, withProfile } from './profiles.js';
import {
  appliesTo,
  describeBadValue,
  isInherited,
  KEYS,
  type SettingKey,
  SETTINGS,
  type SettingValues,
} from './settings.js';

/** Settings reach this many owners down. With no limit, each change in a long chain would cost its whole length. */
export const MAX_DEPTH = 16;

/** The server's own part in every decision. */
export interface Installation {
  readonly namespace: string;
  /** The settings given as flags, as typed. */
  readonly flags: Readonly<Partial<Record<SettingKey, string>>>;
  /** Undefined for a command that could not read them. */
  readonly profiles?: readonly Profile[];
}

/** An object with everything above it that has a say in its settings. */
export interface Scope<T extends KubeObject = KubeObject> {
  readonly object: T;
  /** Nearest first, and at most `MAX_DEPTH`. */
  readonly owners: readonly KubeObject[];
  readonly namespace: KubeObject | undefined;
  readonly mode: Mode;
  readonly flags: Installation['flags'];
}

/** A setting, and where it is set. */
export interface Origin {
  readonly key: SettingKey;
  /** A Namespace may have it from its profile: ask `profileBehind`. */
  readonly source: KubeObject | 'flag' | 'default';
  /** Whose ceiling has taken the place of what is set there. */
  readonly cappedBy?: KubeObject | 'flag';
}

export interface Resolved<T> extends Origin {
  /** Undefined when it is not set, or is set to something that cannot be read. */
  readonly value: T | undefined;
  readonly text: string | undefined;
  /** Lower is more specific. A flag and a default are one level. */
  readonly level: number;
  /** Why the stored value cannot be read, as a sentence for its Warning Event. */
  readonly problem: string | undefined;
}

/** The reference that settings are inherited through: the controller, or else the first of a kind that we know. */
export function nextOwnerOf(object: KubeObject): OwnerReference | undefined {
  const reference = controllerOf(object) ?? object.ownerReferences.find(ownerKindOf);
  return reference && ownerKindOf(reference) && reference;
}

export function scopeOf<T extends KubeObject>(
  object: T,
  known: { get(uid: string): KubeObject | undefined },
  namespace: KubeObject | undefined,
  installation: Installation,
): Scope<T> {
  object = withProfile(object, installation.profiles);
  namespace = object.kind === 'Namespace' ? object : namespace && withProfile(namespace, installation.profiles);
  const owners: KubeObject[] = [];
  for (let below: KubeObject = object; owners.length < MAX_DEPTH;) {
    const reference = nextOwnerOf(below);
    const owner = reference && known.get(reference.uid);
    if (owner?.namespace !== object.namespace || owner.uid === object.uid || owners.includes(owner)) break;
    owners.push((below = owner));
  }
  return { object, owners, namespace, mode: modeOf(namespace, installation.namespace), flags: installation.flags };
}

/** The object that a user knows: the last of the controllers above this one. */
export function topOf({ object, owners }: Scope): KubeObject {
  return [object, ...owners].find((each) => !controllerOf(each)) ?? owners.at(-1) ?? object;
}

/** The object with only the settings that its namespace and the flags give it. */
export function withDefaultsOnly(scope: Scope): Scope {
  // A Namespace's profile lies below its annotations, which `namespace` still has.
  return { ...scope, object: { ...scope.object, annotations: undefined, profile: undefined }, owners: [] };
}

/** A Deployment copies its annotations to its ReplicaSets and leaves them there, so they say nothing of today. */
export function holdsCopiedSettings(object: KubeObject): boolean {
  if (object.kind !== 'ReplicaSet') return false;
  return (
    controllerOf(object)?.kind === 'Deployment' || object.annotations?.[FOREIGN_ANNOTATIONS.revision] !== undefined
  );
}

/** What this very object says for a setting: by an annotation, or else by its profile. */
export function ownText(object: KubeObject | undefined, key: SettingKey): string | undefined {
  const given = object?.profile?.settings[key];
  return (
    annotatedText(object, key) ?? (object && given !== undefined && appliesTo(key, object.kind) ? given : undefined)
  );
}

export function annotatedText(object: KubeObject | undefined, key: SettingKey): string | undefined {
  if (!object?.annotations) return undefined;
  const text = object.annotations[KEYS[key]] ?? SETTINGS[key].implied?.(object.annotations);
  return text !== undefined && appliesTo(key, object.kind) && !holdsCopiedSettings(object) ? text : undefined;
}

/** The most specific value, under the lowest ceiling. `implied` stands in for a default that depends on the object. */
export function resolve<Key extends SettingKey>(
  scope: Scope,
  key: Key,
  implied?: string,
): Resolved<SettingValues[Key]> {
  const asSet = resolveUncapped(scope, key, implied);
  if (scope.flags.ceilings === undefined && ownText(scope.namespace, 'ceilings') === undefined) return asSet;
  // No ceiling touches a Namespace's own lifetime.
  if (scope.object.kind === 'Namespace' && !isInherited(key)) return asSet;
  const ceiling = lowestCeiling(scope, key);
  // A value that cannot be read deletes nothing, under a ceiling too.
  if (!ceiling || asSet.value === undefined) return asSet;

  const { source } = asSet;
  // What it would be if the place that sets it did not.
  const above = (): Resolved<SettingValues[Key]> | undefined => {
    const next = typeof source === 'string' ? undefined : scopeAbove(scope, source, key);
    const { by: cappedBy } = (next && lowestCeiling(next, key)) ?? {};
    return next && cappedBy && { ...resolve(next, key, implied), cappedBy };
  };
  if (key === 'ignore') {
    const next = asSet.value === 'true' ? above() : undefined;
    return next?.value === 'false' ? { ...asSet, value: next.value, text: next.text, cappedBy: next.cappedBy } : asSet;
  }
  const span = spanOf(asSet.value, scope.object);
  // A ceiling shortens, and never gives an end to what would have none.
  if (span <= ceiling.most || (span === NEVER && spanOf(above()?.value, scope.object) === NEVER)) return asSet;
  const value = (key === 'ttl' ? { after: ceiling.most } : ceiling.most) as SettingValues[Key];
  return { ...asSet, value, text: formatDuration(ceiling.most), cappedBy: ceiling.by };
}

/** The levels above the one at which `source` sets this key. */
function scopeAbove(scope: Scope, source: KubeObject, key: SettingKey): Scope {
  const defaults = withDefaultsOnly(scope);
  if (source.kind !== 'Namespace') return defaults;
  const namespace = source.profile && !profileBehind(source, key) ? { ...source, annotations: undefined } : undefined;
  return { ...defaults, namespace };
}

const WHEN_UNREADABLE: Partial<Record<SettingKey, string>> = {
  brake: 'it holds every delete that it counts',
  sleep: 'what falls asleep is not deleted',
  contact: 'its creator is the contact',
  'keep-until': 'it counts as forever',
  'expiry-notice': 'no end that takes a notice comes',
};

export function resolveUncapped<Key extends SettingKey>(
  scope: Scope,
  key: Key,
  implied?: string,
): Resolved<SettingValues[Key]> {
  const levels =
    isInherited(key) || SETTINGS[key].fromOwners ? [scope.object, ...scope.owners, scope.namespace] : [scope.object];
  const found = levels.findIndex((each) => ownText(each, key) !== undefined);
  const holder = found < 0 ? undefined : levels[found];
  const { parse, accepted, default: usual, defaultForCustomParents = usual } = SETTINGS[key];
  const fallback = isCustomParent(scope.object.kind) ? defaultForCustomParents : usual;
  // A profile that has been removed may be what spared a pod, and a fail takes no notice.
  const isInDoubt = key === 'pending-action' && scope.namespace?.profile === null;
  const text = ownText(holder, key) ?? (isInDoubt ? 'report' : scope.flags[key]) ?? fallback ?? implied;
  const parsed = text === undefined ? undefined : parse(text);
  const label = (): string => `${KEYS[key]} on ${holder ? nameOf(holder) : 'the server'}`;
  const effect = WHEN_UNREADABLE[key] ?? 'what it governs is turned off';
  return {
    key,
    value: parsed?.value,
    text,
    source: holder ?? (key in scope.flags && !isInDoubt ? 'flag' : 'default'),
    level: holder ? found + (profileBehind(holder, key) ? 0.5 : 0) : levels.length,
    problem:
      parsed?.problem && `${describeBadValue(label(), text ?? '', parsed.problem, accepted)} Until then, ${effect}.`,
  };
}

export function lowestCeiling(
  { namespace, flags }: Scope,
  key: SettingKey,
): { most: number; by: KubeObject | 'flag' } | undefined {
  const read = (text: string | undefined): number =>
    text === undefined ? NEVER : (SETTINGS.ceilings.parse(text).value?.[key] ?? NEVER);
  const [own, flag] = [read(ownText(namespace, 'ceilings')), read(flags.ceilings)];
  if (namespace && own < flag) return { most: own, by: namespace };
  return flag < NEVER ? { most: flag, by: 'flag' } : undefined;
}

/** How long a duration or a `ttl` is, from the object's creation. */
function spanOf(value: unknown, { createdAt = 0 }: KubeObject): number {
  if (value === undefined || typeof value === 'number') return value ?? NEVER;
  const ttl = value as SettingValues['ttl'];
  return 'at' in ttl ? ttl.at - createdAt : ttl.after;
}

/** Whether we may mark this object or act against it. An `ignore` that cannot be read counts as true. */
export function isManaged(scope: Scope): boolean {
  return scope.mode !== 'off' && !isMirror(scope.object) && resolve(scope, 'ignore').value === 'false';
}

export function isEnforced(scope: Scope): boolean {
  return scope.mode === 'enforce' && isManaged(scope);
}

/** Whether this parent, or the parent of this pod, is to wait for its pods under `enforce`. */
export function wantsTeardown(scope: Scope): boolean {
  return isManaged(scope) && resolve(scope, 'teardown').value === 'on';
}

export const MODES = ['enforce', 'audit', 'off'] as const;
export type Mode = (typeof MODES)[number];

export function neverManaged(ownNamespace: string): string[] {
  return [...new Set(['kube-system', 'kube-public', 'kube-node-lease', ownNamespace])];
}

export function modeOf(namespace: KubeObject | undefined, ownNamespace: string): Mode {
  const label = namespace?.labels?.[LABELS.mode];
  if (!namespace || (label !== 'enforce' && label !== 'audit')) return 'off';
  return neverManaged(ownNamespace).includes(namespace.name) ? 'off' : label;
}

const LIFTED_MARKS = [MARKS.terms, MARKS.expires, MARKS.asleep, MARKS.sleepsWith];

/** It has something that opting out has to take off. */
export function bearsOurStamps({
  finalizers,
  labels,
  annotations,
}: Partial<Pick<KubeObject, 'finalizers' | 'labels' | 'annotations'>>): boolean {
  const labelled = labels?.[LABELS.scratch] !== undefined || labels?.[LABELS.awaitsOwner] !== undefined;
  const marked = LIFTED_MARKS.some((mark) => annotations?.[mark] !== undefined);
  return labelled || marked || (finalizers?.includes(FINALIZER) ?? false);
}
