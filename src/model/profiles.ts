// Named sets of settings, which a Namespace takes by a label.
import { NEVER, parseLifetime } from '../base/duration.js';
import { describeUncovered, parseDefaultTtl } from './default-ttl.js';
import { LABELS } from './names.js';
import type { KubeObject } from './objects.js';
import { KEYS, type SettingKey } from './settings.js';

export interface Profile {
  readonly name: string;
  /** A new Namespace whose name fits one of these patterns is given the profile, and `mode`. */
  readonly names: readonly string[];
  readonly mode?: 'enforce' | 'audit';
  /** As typed. */
  readonly settings: Readonly<Partial<Record<SettingKey, string>>>;
}

/** In a profile these are the Namespace's own, and no defaults for what is in it. */
export const OWN_LIFETIMES = ['ttl', 'idle-ttl'] as const;

/** The object, with the profile that its label names if it is a Namespace. Undefined `profiles` could not be read. */
export function withProfile<T extends KubeObject>(object: T, profiles: readonly Profile[] | undefined): T {
  if (object.kind !== 'Namespace') return object;
  const label = object.labels?.[LABELS.profile];
  const profile = label === undefined ? undefined : profiles && (profiles.find(({ name }) => name === label) ?? null);
  return profile === object.profile ? object : { ...object, profile };
}

/** The name in the label of a Namespace, if the service has no such profile. */
export function missingProfileOf(namespace: KubeObject | undefined): string | undefined {
  return namespace?.profile === null ? namespace.labels?.[LABELS.profile] : undefined;
}

/** The profile from which this object has this setting, unless an annotation outranks it. */
export function profileBehind({ annotations, profile }: KubeObject, key: SettingKey): Profile | undefined {
  return profile?.settings[key] !== undefined && annotations?.[KEYS[key]] === undefined ? profile : undefined;
}

/** For what a Lease holds, which someone may have edited. */
export function isProfile(value: unknown): value is Profile {
  const { name, names, settings } = (value ?? {}) as Record<string, unknown>;
  const isText = (each: unknown): boolean => typeof each === 'string';
  const hasSettings = typeof settings === 'object' && settings !== null && Object.values(settings).every(isText);
  return isText(name) && Array.isArray(names) && names.every(isText) && hasSettings;
}

export function lifetimeIn({ settings }: Profile, key: (typeof OWN_LIFETIMES)[number]): number {
  return parseLifetime(settings[key] ?? 'never').value ?? NEVER;
}

export function endsNamespaces(profile: Profile): boolean {
  return OWN_LIFETIMES.some((key) => lifetimeIn(profile, key) < NEVER);
}

/** A sentence for each that names a kind in vain. Only a cluster can say which kinds there are. */
export function describeVoidIn(profiles: readonly Profile[] = []): string[] {
  return profiles.flatMap(({ name, settings }) => {
    const why = describeUncovered(parseDefaultTtl(settings['default-ttl'] ?? '').value);
    return why ? `the default-ttl of the profile ${name} ${why}` : [];
  });
}

export function profilesMatching(name: string, profiles: readonly Profile[] = []): Profile[] {
  return profiles.filter(({ names }) => names.some((pattern) => fits(name, pattern)));
}

/** A `*` stands for any text. With no regular expression, so that no pattern is slow. */
function fits(name: string, pattern: string): boolean {
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop();
  if (tail === undefined) return name === head;
  let at = head.length;
  for (const part of middle) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.startsWith(head) && name.endsWith(tail) && at + tail.length <= name.length;
}
