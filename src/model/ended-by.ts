import { reachable } from '../base/graph.js';
import { isReplica } from './asleep.js';
import type { ObjectIndex } from './object-index.js';
import { controllerOf, isFinished, isPod, isTerminating, type KubeObject } from './objects.js';
import type { Plan } from './plan.js';
import { ORPHAN } from './names.js';
import type { Requests } from './requests.js';
import { MAX_DEPTH } from './scope.js';

/** The object, and what a delete of it takes along: whatever has no other owner. */
export function endedBy(object: KubeObject, { action }: Pick<Plan, 'action'>, index: ObjectIndex): KubeObject[] {
  if (action === 'report') return [];
  if (action === 'sleep') return [object, ...endedBy(object, { action: 'delete' }, index).filter(isReplica)];
  if (action === 'fail') {
    // A failing Job deletes its unfinished pods.
    const pods = isPod(object) ? [] : [...index.dependentsOf(object.uid)].filter(isPod);
    return [object, ...pods.filter((pod) => !isFinished(pod) && controllerOf(pod)?.uid === object.uid)];
  }
  if (object.kind === 'Namespace') return [object, ...index.inNamespace(object.name)];
  const below = ({ uid, finalizers }: KubeObject): KubeObject[] =>
    finalizers.includes(ORPHAN)
      ? []
      : [...index.dependentsOf(uid)].filter(({ ownerReferences }) => ownerReferences.length === 1);
  return reachable([object], below, MAX_DEPTH);
}

/** The requests of the pods among these that are live, and not going anyway. */
export function requestsOf(objects: readonly KubeObject[]): Requests {
  const pods = objects.filter(isPod).filter((pod) => !isFinished(pod) && !isTerminating(pod));
  return {
    cpu: pods.reduce((sum, { milliCpu }) => sum + milliCpu, 0) / 1000,
    memory: pods.reduce((sum, { memoryKiB }) => sum + memoryKiB, 0) * 1024,
  };
}
