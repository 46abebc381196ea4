import { formatDuration, NEVER } from '../../base/duration.js';
import { latest } from '../../base/time.js';
import { resolveFailedTtl } from '../../model/failed-ttl.js';
import { workloadKindOf } from '../../model/kinds.js';
import type { ObjectIndex } from '../../model/object-index.js';
import {
  controllerOf,
  isReadyForTeardown,
  isFinished,
  hasOurFinalizer,
  isPod,
  nodeNamed,
  isTerminating,
  type Pod,
  type KubeObject,
} from '../../model/objects.js';
import { namesKindOf } from '../../model/owner-kinds.js';
import type { Facts, Plan } from '../../model/plan.js';
import { isScratch, rolloutOf, wasFailedByUs } from '../../model/pod-roles.js';
import { isManaged, resolve, type Resolved, type Scope } from '../../model/scope.js';

/** For a pod whose node does not exist. */
export function planForGhost(scope: Scope, facts: Facts): Plan | undefined {
  const pod = scope.object;
  if (!isPod(pod) || !pod.nodeName || facts.find(nodeNamed(pod.nodeName)) !== 'gone') return undefined;
  const at = facts.firstSeen('node gone') + facts.nodeQuarantineMs;
  if (!isManaged(scope)) return undefined;
  // A finished pod is evidence, unless it is in a teardown's way or we were cut off between our two writes.
  if (isFinished(pod) && (pod.forceDeleted || !(pod.stranded || holdsUpTeardown(scope, facts.index)))) return undefined;
  return {
    at,
    action: 'force-delete',
    reason: 'NodeGone',
    because: `its node ${pod.nodeName} no longer exists`,
    unless: "its node returns within the service's --node-quarantine",
    restsOn: [nodeNamed(pod.nodeName)],
  };
}

function holdsUpTeardown({ object: pod, owners }: Scope, index: ObjectIndex): boolean {
  const rollout = rolloutOf(pod);
  const top = rollout && index.find(rollout.of, pod.namespace, rollout.name);
  return (
    isTerminating(pod) && [...owners, top].some((owner) => owner && hasOurFinalizer(owner) && isReadyForTeardown(owner))
  );
}

/** Any owner but a set of replicas keeps its finished pods on purpose, unless `finished-owners` names it. A Job counts them. */
export function takesFinishedTtl(scope: Scope): boolean {
  const pod = scope.object;
  if (pod.ownerReferences.length === 0 || isReplica(pod)) return true;
  const named = resolve(scope, 'finished-owners').value ?? [];
  return pod.ownerReferences.every((owner) => workloadKindOf(owner) !== 'Job' && namesKindOf(named, owner));
}

export function isReplica(pod: KubeObject): boolean {
  const controller = controllerOf(pod);
  const kind = controller && workloadKindOf(controller);
  return kind === 'ReplicaSet' || kind === 'ReplicationController';
}

/** How long this pod is kept once it has ended. */
export function finishedTtlOf(scope: Scope<Pod>, failed = false): number {
  return takesFinishedTtl(scope) ? (resolveFinishedTtl(scope, failed).value ?? NEVER) : NEVER;
}

export function resolveFinishedTtl(scope: Scope<Pod>, failed = false): Resolved<number> {
  const pod = scope.object;
  const implied = isScratch(pod) ? '10m' : isReplica(pod) && wasFailedByUs(pod) ? '1h' : 'never';
  return failed ? resolveFailedTtl(scope, 'finished-ttl', implied) : resolve(scope, 'finished-ttl', implied);
}

export function planForFinished(scope: Scope, facts: Facts): Plan | undefined {
  const pod = scope.object;
  if (!isPod(pod) || !isFinished(pod) || isTerminating(pod) || !isManaged(scope)) return undefined;
  const setting = resolveFinishedTtl({ ...scope, object: pod }, pod.phase === 'Failed');
  const ttl = setting.value ?? NEVER;
  if (ttl === NEVER || !takesFinishedTtl(scope)) return undefined;
  // The status does not always tell when a pod ended.
  const endedAt = latest([pod.endedAt ?? facts.firstSeen('finished'), pod.createdAt]);
  const because = `it has ended and its ${setting.key} of ${formatDuration(ttl)} is over`;
  return { at: endedAt + ttl, countsFrom: endedAt, action: 'delete', reason: 'FinishedExpired', because, setting };
}
