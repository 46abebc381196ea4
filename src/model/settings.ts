import { parseDuration } from '../base/duration.js';
import { memoize } from '../base/memoize.js';
import type { Parsed } from '../base/parsed.js';
import { quote } from '../base/text.js';
import { type Ceilings, parseCeilings } from './ceilings.js';
import { parseDefaultTtl } from './default-ttl.js';
import { isNamedKind, isWorkloadKind, type Kind, OTHER_KINDS, PARENT_KINDS, WORKLOAD_KINDS } from './kinds.js';
import { FOREIGN_ANNOTATIONS, PREFIX } from './names.js';
import type { Strings } from './objects.js';
import { parseKindNames } from './owner-kinds.js';
import { parseOwner } from './owner-name.js';
import {
  BRAKE,
  CONTACT,
  type Form,
  lifetime,
  oneOf,
  parseKeepUntil,
  parseTtl,
  SLEEP,
  timeout,
} from './setting-forms.js';

export interface Setting<T> extends Form<T> {
  readonly meaning: string;
  readonly default?: string;
  readonly defaultForCustomParents?: string;
  /** Ask `appliesTo`. If Namespace itself is among them, it is inherited and has a flag. `named` is each named kind. */
  readonly kinds: readonly (Kind | 'named')[];
  /** Though it goes on a Namespace, the server has no default for it. */
  readonly noFlag?: true;
  /** It passes from a parent to its pods, though no Namespace or flag sets it. */
  readonly fromOwners?: true;
  /** What an object with these annotations says, unless it sets the key. */
  readonly implied?: (annotations: Strings) => string | undefined;
}

const ABOVE_PODS = [...WORKLOAD_KINDS, 'Namespace'] as const;
/** What can have a lifetime of its own. */
const MORTAL = [...WORKLOAD_KINDS, 'named'] as const;

const TABLE = {
  'pending-timeout': {
    ...timeout,
    default: '1h',
    kinds: ABOVE_PODS,
    meaning: 'how long a Pending pod may go without progress',
  },
  'image-timeout': {
    ...timeout,
    default: '10m',
    kinds: ABOVE_PODS,
    meaning: "how long a Pending pod's image pull may keep failing",
  },
  'init-timeout': {
    ...timeout,
    default: 'never',
    kinds: ABOVE_PODS,
    meaning: "how long an ordinary init container's first run may take",
  },
  'pending-action': {
    ...oneOf('auto', 'fail-fast', 'fail', 'report'),
    default: 'auto',
    kinds: ABOVE_PODS,
    meaning:
      "what happens at the deadline; auto reports unscheduled pods and controllers' replicas, and fails the rest; fail-fast also ends the waits of Jobs and corrected StatefulSets",
  },
  'scratch-ttl': {
    ...lifetime,
    default: '24h',
    kinds: ABOVE_PODS,
    meaning: 'how long a scratch pod or parent lives after its last sign of life',
  },
  'detached-ttl': {
    ...lifetime,
    kinds: ABOVE_PODS,
    meaning:
      'how long a scratch pod or parent lives with no client and no sign of life; unset, 15m for a shell that nobody ever connected to, else never',
  },
  'creations-ttl': {
    ...lifetime,
    kinds: WORKLOAD_KINDS,
    fromOwners: true,
    meaning: 'delete the pods and parents that this pod creates, this long after it ends',
  },
  'finished-ttl': {
    ...lifetime,
    kinds: ['Pod', 'Deployment', 'ReplicaSet', 'ReplicationController', 'DeploymentConfig', 'Namespace'],
    meaning:
      'how long a finished pod is kept; unset, 24h for a scratch pod, 1h for a replica that we failed, else never',
  },
  'finished-owners': {
    parse: memoize(parseKindNames),
    accepted: 'a list of kinds such as Workflow.argoproj.io, Pod; or none',
    kinds: ['Pod', 'Namespace'],
    needsDeleteRight: true,
    meaning: 'kinds whose finished pods finished-ttl and failed-ttl also cover',
  },
  'job-ttl': {
    ...lifetime,
    default: 'never',
    kinds: ['Job', 'Namespace'],
    meaning: 'how long a finished Job that has no controller is kept',
  },
  'failed-ttl': {
    ...lifetime,
    kinds: ['Pod', 'Deployment', 'ReplicaSet', 'Job', 'ReplicationController', 'DeploymentConfig', 'Namespace'],
    meaning: 'in place of finished-ttl and job-ttl, for what failed, unless one of those is set nearer to it',
  },
  teardown: {
    ...oneOf('on', 'off'),
    default: 'on',
    kinds: [...PARENT_KINDS, 'Namespace'],
    // Helm 4 applies a hook without waiting for the old one to go, and what is applied to a held one never runs.
    implied: (annotations) => (FOREIGN_ANNOTATIONS.helmHook in annotations ? 'off' : undefined),
    meaning: 'whether a deleted parent waits for its pods; a Helm hook does only if its own annotation says on',
  },
  'teardown-timeout': {
    ...timeout,
    default: 'never',
    defaultForCustomParents: '1h',
    kinds: [...PARENT_KINDS, 'Namespace'],
    meaning: 'how long after its deletion a parent may wait for its pods; unset, 1h for a custom parent',
  },
  'auto-owner': {
    ...oneOf('run', 'all', 'off'),
    default: 'run',
    kinds: [...ABOVE_PODS, 'Service', 'HorizontalPodAutoscaler'],
    meaning: 'guess owners for what run --expose makes and for deployer pods; all adds expose and autoscale',
  },
  ignore: {
    ...oneOf('true', 'false'),
    default: 'false',
    kinds: [...ABOVE_PODS, ...OTHER_KINDS],
    meaning: 'put no stamp on the object and take no action against it, beyond deleting it with its parent',
  },
  brake: {
    ...BRAKE,
    default: '25',
    kinds: ['Namespace'],
    meaning: 'how many live objects in the namespace changed settings may bring to an early end without approval',
  },
  ceilings: {
    parse: memoize((text: string): Parsed<Ceilings> => parseCeilings(text, CAPPED_KEYS)),
    accepted: 'a list such as ttl=7d, scratch-ttl=8h, ignore=false; or none',
    kinds: ['Namespace'],
    meaning: 'how far an object may raise a setting',
  },
  ttl: {
    ...lifetime,
    parse: memoize(parseTtl),
    accepted: 'a duration such as 90s, 1h30m or 2d, a time such as 2030-01-31T18:00:00Z, or never',
    kinds: MORTAL,
    meaning: 'delete an object that has no controller this long after its creation, or at this time',
  },
  'idle-ttl': {
    ...lifetime,
    kinds: MORTAL,
    meaning: 'delete an object that has no controller this long after it was last deployed',
  },
  'default-ttl': {
    parse: memoize(parseDefaultTtl),
    accepted: 'a duration such as 3d, or a list such as pods=1d, jobs=7d; or never',
    kinds: ['Namespace'],
    isLifetime: true,
    meaning: 'the ttl of what has no lifetime and no owner',
  },
  sleep: {
    ...SLEEP,
    default: 'off',
    kinds: [...PARENT_KINDS.filter((kind) => kind !== 'Job'), 'Namespace'],
    meaning: 'how long a parent or Namespace sleeps, once its ttl, idle-ttl or default-ttl ends, before it is deleted',
  },
  'keep-until': {
    parse: memoize(parseKeepUntil),
    accepted: 'a time such as 2030-01-31T18:00:00Z, a date, or forever',
    kinds: [...MORTAL, ...OTHER_KINDS, 'Namespace'],
    noFlag: true,
    meaning: 'no lifetime ends it, or what it would go with, before this time',
  },
  'expiry-notice': {
    parse: memoize(parseDuration),
    accepted: 'a duration such as 90s, 10m, 1h30m or 2d',
    default: '24h',
    kinds: ABOVE_PODS,
    takesCeiling: true,
    meaning: 'how long a notice lasts, and how long before its end an object is warned',
  },
  contact: {
    ...CONTACT,
    kinds: ABOVE_PODS,
    meaning: "whom to tell of an object's end; unset, its creator",
  },
  owner: {
    parse: parseOwner,
    accepted: 'KIND/NAME of a pod, parent or named kind in the same namespace, such as deploy/web',
    kinds: [...MORTAL, ...OTHER_KINDS],
    needsDeleteRight: true,
    meaning: 'delete the object with this one',
  },
} as const satisfies Record<string, Setting<unknown>>;

export type SettingKey = keyof typeof TABLE;
export type SettingValues = { [Key in SettingKey]: NonNullable<ReturnType<(typeof TABLE)[Key]['parse']>['value']> };

/** The flags, the TETHER_ variables, the validation, the chart's checks and docs/settings.md all follow from this. */
export const SETTINGS = TABLE as { readonly [Key in SettingKey]: Setting<SettingValues[Key]> };
export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];
export const CAPPED_KEYS: readonly string[] = SETTING_KEYS.filter((key) => SETTINGS[key].takesCeiling);

/** The annotation of each setting. */
export const KEYS = Object.fromEntries(SETTING_KEYS.map((key) => [key, PREFIX + key])) as Record<SettingKey, string>;

export function isInherited(key: SettingKey): boolean {
  return SETTINGS[key].kinds.includes('Namespace');
}

export function hasFlag(key: SettingKey): boolean {
  return isInherited(key) && !SETTINGS[key].noFlag;
}

export function isLifetime(key: SettingKey): boolean {
  return SETTINGS[key].isLifetime === true;
}

/** Whether it means something on this kind. */
export function appliesTo(key: SettingKey, kind: Kind): boolean {
  return SETTINGS[key].kinds.includes(kind) || (isNamedKind(kind) && appliesOnceNamed(key, kind));
}

/** A named kind passes down whatever a built-in parent does. */
export function appliesOnceNamed(key: SettingKey, kind: string): boolean {
  const { kinds } = SETTINGS[key];
  if (isWorkloadKind(kind)) return false;
  if (kind === 'Namespace') return key !== 'owner' && kinds.includes('named');
  return kinds.includes('named') || (isInherited(key) && PARENT_KINDS.some((parent) => kinds.includes(parent)));
}

/** The one wording of a bad value, for denials, Events and flags. */
export function describeBadValue(label: string, text: string, problem: string, accepted: string): string {
  return `${label}: ${quote(text)} is not valid: ${problem}. Use ${accepted}.`;
}
