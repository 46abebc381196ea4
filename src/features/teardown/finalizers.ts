import { isCustomParent, roleOf, workloadKindOf } from '../../model/kinds.js';
import type { MetadataEdit } from '../../model/metadata-edit.js';
import { FINALIZER, FOREGROUND, LABELS, MARKS, ORPHAN } from '../../model/names.js';
import { controllerOf, isReadyForTeardown, isParent, isTerminating, type KubeObject } from '../../model/objects.js';
import { type Scope, wantsTeardown } from '../../model/scope.js';

export function isToBeHeld(scope: Scope): boolean {
  return scope.mode === 'enforce' && wantsTeardown(scope);
}

/** Takes off all that we put on a parent. Once it is terminating, `foregroundDeletion` is the garbage collector's. */
export function unstamp(parent: KubeObject): MetadataEdit {
  return isTerminating(parent) ? { removeFinalizers: [FINALIZER] } : unstampWhole(parent);
}

/** Also from a terminating parent, which the garbage collector would go on holding for its pods. */
export function unstampWhole(parent: KubeObject): MetadataEdit {
  if (!cascadeIsOurs(parent)) return { removeFinalizers: [FINALIZER] };
  return { removeFinalizers: [FINALIZER, FOREGROUND], annotations: { [MARKS.cascade]: undefined } };
}

/** The finalizers that a live parent should have. `old` is its state before the update under review. */
export function finalizerEdit(scope: Scope, old?: KubeObject): MetadataEdit | undefined {
  const { object: parent, owners } = scope;
  if (isTerminating(parent)) return undefined;
  if (!isToBeHeld(scope)) return unstamp(parent);

  // A Deployment would roll back onto a ReplicaSet that is held, and OpenShift's deployer waits in vain for a held
  // ReplicationController to shrink. Their controller's teardown stamps them.
  if (isHeldOnlyInTeardown(parent)) {
    return owners[0] && !isReadyForTeardown(owners[0]) ? unstamp(parent) : undefined;
  }
  if (parent.kind !== 'Job' && parent.kind !== 'ReplicationController') return { addFinalizers: [FINALIZER] };

  // A delete with no options orphans the pods of these two kinds, unless `foregroundDeletion` is preset.
  const ours = cascadeIsOurs(parent) || (old !== undefined && cascadeIsOurs(old));
  if (parent.finalizers.includes(ORPHAN)) {
    const removeFinalizers = ours ? [FOREGROUND] : [];
    return { addFinalizers: [FINALIZER], removeFinalizers, annotations: { [MARKS.cascade]: undefined } };
  }
  if (parent.finalizers.includes(FOREGROUND) && !ours) return { addFinalizers: [FINALIZER] };
  return { addFinalizers: [FINALIZER, FOREGROUND], annotations: { [MARKS.cascade]: 'true' } };
}

/** Its controller may want to replace it at any time, and must not have to wait for us. */
export function isHeldOnlyInTeardown(parent: KubeObject): boolean {
  const controller = controllerOf(parent);
  if (!controller) return false;
  if (parent.kind === 'ReplicationController') return workloadKindOf(controller) === 'DeploymentConfig';
  return parent.kind === 'ReplicaSet' || isCustomParent(parent.kind);
}

/** What a stored object needs put on, or taken off once it is no longer managed. */
export function stampsFor(scope: Scope): MetadataEdit | undefined {
  if (isParent(scope.object)) return finalizerEdit(scope);
  // Its kind is no longer a parent, so nothing else would release it.
  if (roleOf(scope.object.kind)) return { removeFinalizers: [FINALIZER] };
  return scope.mode === 'off' && scope.object.kind === 'Pod' ? { labels: { [LABELS.scratch]: undefined } } : undefined;
}

/** What a dependent needs before its parent's teardown deletes it: a child parent must be held in its turn. */
export function childStamp(scope: Scope): MetadataEdit | undefined {
  const { object } = scope;
  const held = isParent(object) && isToBeHeld(scope) && !object.finalizers.includes(ORPHAN);
  return held ? { addFinalizers: [FINALIZER] } : undefined;
}

function cascadeIsOurs(parent: KubeObject): boolean {
  return parent.annotations?.[MARKS.cascade] !== undefined;
}
