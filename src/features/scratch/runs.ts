// A run is a scratch pod or a scratch parent: the object that bears our marks, and that is deleted.
import { NEVER } from '../../base/duration.js';
import { reachable } from '../../base/graph.js';
import { withArticle } from '../../base/text.js';
import type { Admission } from '../../model/admission.js';
import { FOREIGN_ANNOTATIONS, LABELS, MARKS } from '../../model/names.js';
import { pastMarkOf } from '../../model/marks.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { controllerOf, isFinished, isPod, isTerminating, type KubeObject, type Pod } from '../../model/objects.js';
import { describeControlled } from '../../model/plan-text.js';
import { hasScratchLabel, isScratch, mayBeScratch } from '../../model/pod-roles.js';
import type { RawParent, RawPod } from '../../model/raw.js';
import { namedOwner } from '../../model/references.js';
import { KEYS } from '../../model/settings.js';
import { isManaged, MAX_DEPTH, resolve, type Scope, topOf } from '../../model/scope.js';

const OLD_RUN_KINDS = ['Deployment', 'DeploymentConfig', 'ReplicationController', 'Job', 'Pod'];
/** Since 1.19, each of their commands names a field manager of its own. */
const OLD_CLIENT = /^(kubectl|oc)(\.exe)?$/;
const USE_TTL = `to end it sooner, give it a ${KEYS.ttl}`;

export function detachedTtlOf(scope: Scope): number {
  return resolve(scope, 'detached-ttl').value ?? NEVER;
}

/** The label once meant nothing on a parent, so there it counts only where `detached-ttl` is set. */
export function isRun(scope: Scope): boolean {
  const { object } = scope;
  if (isPod(object)) return isScratch(object);
  return hasScratchLabel(object) && object.ownerReferences.length === 0 && detachedTtlOf(scope) < NEVER;
}

/** Why the `scratch` label does nothing on this pod or parent. */
export function whyNotScratch(scope: Scope): string | undefined {
  const { object } = scope;
  const nothing = `means nothing on ${withArticle(object.kind)}`;
  if (controllerOf(object)) return `${nothing} that has a controller, and deletes it once it is orphaned`;
  if (isOwned(object)) return `${nothing} that has an owner, with which it goes: ${USE_TTL}`;
  return isRun(scope) ? undefined : `${nothing} without ${KEYS['detached-ttl']}: set that, or use ${KEYS.ttl}`;
}

/** Why a run's lifetimes do nothing on this object. */
export function whyNoRun({ object }: Scope): string | undefined {
  const nothing = `means nothing on ${withArticle(object.kind)}`;
  if (object.kind === 'Namespace') return undefined;
  if (!mayBeScratch(object)) return `${nothing}, which cannot be scratch: use ${KEYS.ttl}`;
  if (isOwned(object)) return describeControlled(object) ?? `${nothing} that has an owner: ${USE_TTL}`;
  return hasScratchLabel(object)
    ? undefined
    : `${nothing} without the label ${LABELS.scratch}: add that, or use ${KEYS.ttl}`;
}

function isOwned(object: KubeObject): boolean {
  return object.ownerReferences.length > 0 || namedOwner(object) !== undefined;
}

export function lastUseOf(run: KubeObject, now: number): number | undefined {
  return pastMarkOf(run, MARKS.lastUsed, now);
}

export function isLiveRun(scope: Scope): boolean {
  return isRun(scope) && !isTerminating(scope.object) && isManaged(scope);
}

/** The scope of the run that this object is, or is controlled by. */
export function runOf(scope: Scope): Scope | undefined {
  const object = topOf(scope);
  if (!hasScratchLabel(object)) return undefined;
  const run = { ...scope, object, owners: scope.owners.slice(scope.owners.indexOf(object) + 1) };
  return isLiveRun(run) ? run : undefined;
}

/** Its pods that have not ended. */
export function podsOf(run: KubeObject, index: ObjectIndex): Pod[] {
  const controlled = ({ uid }: KubeObject): KubeObject[] =>
    [...index.dependentsOf(uid)].filter((each) => controllerOf(each)?.uid === uid);
  const members = isPod(run) ? [run] : reachable([run], controlled, MAX_DEPTH);
  return members.filter(isPod).filter((pod) => !isFinished(pod));
}

/** Whether this create is what `run -i` of an older kubectl or oc sends. */
export function isOldRun({ object, raw }: Admission): boolean {
  const { name, labels, managedFields = [] } = raw.metadata ?? {};
  if (!name || labels?.run !== name || !OLD_RUN_KINDS.includes(object.kind)) return false;
  const { replicas, parallelism, template } = (raw as RawParent).spec ?? {};
  const [container, ...others] = (isPod(object) ? (raw as RawPod) : template)?.spec?.containers ?? [];
  const hasShape = (replicas ?? parallelism ?? 1) === 1 && container?.name === name && others.length === 0;
  // Today's server-side apply is plain `kubectl` too.
  const isTyped = managedFields.every(
    ({ manager = '', operation }) => OLD_CLIENT.test(manager) && operation === 'Update',
  );
  const isApplied = object.annotations?.[FOREIGN_ANNOTATIONS.lastApplied] !== undefined;
  return hasShape && container.stdin === true && managedFields.length > 0 && isTyped && !isApplied;
}
