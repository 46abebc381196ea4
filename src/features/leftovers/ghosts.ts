import type { ObjectIndex } from '../../model/object-index.js';
import {
  hasOurFinalizer,
  isFinished,
  isPod,
  isReadyForTeardown,
  isTerminating,
  nodeNamed,
} from '../../model/objects.js';
import type { Facts, Plan } from '../../model/plan.js';
import { rolloutOf } from '../../model/pod-roles.js';
import { isManaged, type Scope } from '../../model/scope.js';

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
