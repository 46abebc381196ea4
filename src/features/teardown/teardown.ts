import { MINUTE, NEVER, SECOND } from '../../base/duration.js';
import { reachable } from '../../base/graph.js';
import { latest } from '../../base/time.js';
import { CREATE_LIFETIME_MS } from '../../model/admission.js';
import { CHILD_KIND, isCustomParent, type Kind } from '../../model/kinds.js';
import { FOREGROUND, FOREIGN_ANNOTATIONS, ORPHAN } from '../../model/names.js';
import type { ObjectIndex } from '../../model/object-index.js';
import {
  controllerOf,
  isReadyForTeardown,
  hasOurFinalizer,
  isMirror,
  isParent,
  isPod,
  isTerminating,
  type Parent,
  type KubeObject,
} from '../../model/objects.js';
import { rolloutOf } from '../../model/pod-roles.js';
import type { OwnerState } from '../../model/references.js';
import { isManaged, MAX_DEPTH, resolve, type Scope, wantsTeardown } from '../../model/scope.js';
import { isHeldOnlyInTeardown, isToBeHeld } from './finalizers.js';

export type TeardownStep =
  | { readonly step: 'none' }
  /** Other tools' finalizers finish first, with the pods still there. */
  | { readonly step: 'await-finalizers' }
  | { readonly step: 'let-go'; readonly because: string }
  | { readonly step: 'tear-down' };

export function teardownStepOf(scope: Scope): TeardownStep {
  const { object: parent, owners } = scope;
  if (!isTerminating(parent)) return { step: 'none' };
  if (!hasOurFinalizer(parent)) {
    // Under Foreground deletion the garbage collector often deletes a ReplicaSet before we can stamp it.
    const inTeardown =
      isReadyForTeardown(parent) &&
      isToBeHeld(scope) &&
      owners.some((owner) => hasOurFinalizer(owner) && isReadyForTeardown(owner));
    return { step: inTeardown ? 'tear-down' : 'none' };
  }
  if (scope.mode !== 'enforce') return { step: 'let-go', because: 'its namespace is not in enforce mode' };
  if (!isManaged(scope)) return { step: 'let-go', because: 'it is ignored' };
  if (!wantsTeardown(scope)) return { step: 'let-go', because: 'its teardown is off' };
  if (parent.finalizers.includes(ORPHAN)) return { step: 'let-go', because: 'it was deleted with its pods orphaned' };
  if (isHeldOnlyInTeardown(parent) && owners[0] && !isTerminating(owners[0])) {
    return { step: 'let-go', because: `holding it would leave its live ${owners[0].kind} with no pods` };
  }
  return { step: isReadyForTeardown(parent) ? 'tear-down' : 'await-finalizers' };
}

/** In audit mode: whether this change is a deletion that `enforce` would have held up. */
export function wouldHold(before: Scope, after: KubeObject | undefined): boolean {
  if (before.mode !== 'audit' || isTerminating(before.object) || controllerOf(before.object)) return false;
  return (!after || (isTerminating(after) && !after.finalizers.includes(ORPHAN))) && wantsTeardown(before);
}

/** A dependent, and the reference that makes it one. */
export interface Dependent {
  readonly dependent: KubeObject;
  readonly ownerUid: string;
}

/**
 * The pods and child parents that refer to a parent, and the pods of a rollout of its own that has vanished.
 * `whole` is for an `index` that holds only some kinds.
 */
export function dependentsOf(
  { object: parent }: Pick<Scope, 'object'>,
  index: ObjectIndex,
  whole = index,
): Dependent[] {
  const dependents: Dependent[] = [];
  for (const dependent of index.dependentsOf(parent.uid)) {
    const inTree = (isPod(dependent) || isParent(dependent)) && dependent.namespace === parent.namespace;
    // In a cycle of references, each would wait for the next.
    if (inTree && !isMirror(dependent) && !whole.shareCycle(parent.uid, dependent.uid)) {
      dependents.push({ dependent, ownerUid: parent.uid });
    }
  }
  for (const pod of index.podsNamedFor(parent)) {
    const ownerUid = rolloutOf(pod)?.uid ?? '';
    if (!index.get(ownerUid)) dependents.push({ dependent: pod, ownerUid });
  }
  return dependents;
}

/** The pods and child parents below a parent, top-down, as far as its settings reach. `from` narrows the first level. */
export function treeOf(scope: Pick<Scope, 'object'>, index: ObjectIndex, from?: readonly KubeObject[]): KubeObject[] {
  const below = (object: KubeObject): KubeObject[] =>
    isPod(object) ? [] : dependentsOf({ object }, index).map(({ dependent }) => dependent);
  return reachable(from ?? dependentsOf(scope, index).map(({ dependent }) => dependent), below, MAX_DEPTH - 1);
}

const OTHERS_FINALIZER_PATIENCE_MS = 10 * MINUTE;

/**
 * When a dependent that is still there stops holding its parent. That is only a pod which cannot be running, and which
 * another tool keeps: Kueue, for one, lifts its finalizer once the parent has gone.
 */
export function stopsHoldingAt(dependent: KubeObject): number {
  if (!isPod(dependent) || dependent.deletedAt === undefined || (dependent.nodeName && !dependent.stopped))
    return NEVER;
  if (dependent.finalizers.every((name) => name === FOREGROUND)) return NEVER;
  // The kubelet's last delete sets deletionTimestamp back, to before the end of the pod's containers.
  return latest([dependent.deletedAt, dependent.endedAt]) + OTHERS_FINALIZER_PATIENCE_MS;
}

/** Whether nothing is left to keep a dependent whose owners are in these states. */
export function allLetGo(owners: readonly OwnerState[]): boolean {
  return owners.every((state) => state === 'due' || state === 'gone');
}

export interface CreateTimes {
  /** When this process first saw the parent due. */
  readonly dueSince: number;
  /** The last moment at which a child may have vanished with creates of its own in flight. */
  readonly childLostAt: number;
  readonly settleMs: number;
}

const WITHOUT_SIGN: readonly Kind[] = ['Job', 'CronJob', 'DaemonSet'];

/** The time from which no create can be in flight for this parent, so that a LIST made then is final. */
export function createsEndAt(parent: Parent, { dueSince, childLostAt, settleMs }: CreateTimes): number {
  const settled = dueSince + settleMs;
  const isCustom = isCustomParent(parent.kind);
  const times = [isCustom || CHILD_KIND[parent.kind] ? childLostAt + settleMs : 0];
  if (isCustom || WITHOUT_SIGN.includes(parent.kind))
    times.push(parent.kind === 'Job' && parent.finished ? 0 : settled);
  else if (!parent.observed) times.push(dueSince + CREATE_LIFETIME_MS);
  // OpenShift's deployer controller makes pods for a rollout too, and gives no sign that it has stopped.
  if (isRollout(parent)) times.push(settled);
  return Math.max(...times);
}

function isRollout(parent: Parent): boolean {
  if (parent.kind !== 'ReplicationController') return false;
  const named = parent.annotations?.[FOREIGN_ANNOTATIONS.rolloutConfig] !== undefined;
  return named || controllerOf(parent)?.kind === 'DeploymentConfig';
}

/** When `teardown-timeout` ends the wait. It counts from the first deletion above, so that a tree times out as one. */
export function giveUpTime(scope: Scope): number {
  const deletedAt = Math.min(...[scope.object, ...scope.owners].map((each) => each.deletedAt ?? NEVER));
  // deletionTimestamp is cut to a whole second.
  return deletedAt + SECOND + (resolve(scope, 'teardown-timeout').value ?? NEVER);
}
