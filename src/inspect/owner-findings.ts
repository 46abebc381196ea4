import { formatAge, NEVER } from '../base/duration.js';
import { count, nameOf } from '../base/text.js';
import { FOREIGN_ANNOTATIONS, FOREIGN_LABELS } from '../model/names.js';
import { isFinished, isPod, isTerminating, kubectl } from '../model/objects.js';
import { namedOwner } from '../model/references.js';
import { resolve, type Scope } from '../model/scope.js';
import { isKept } from './removal.js';
import { findIn, type Sign, type Snapshot } from './snapshot.js';

/** A ReplicaSet that a Deployment made, and that none looks after now. */
export function unownedReplicaSet({ object }: Scope, snapshot: Snapshot): Sign | undefined {
  const { kind, labels, annotations, ownerReferences } = object;
  const hash = labels?.[FOREIGN_LABELS.templateHash];
  if (kind !== 'ReplicaSet' || ownerReferences.length > 0 || isTerminating(object)) return undefined;
  if (!hash || annotations?.[FOREIGN_ANNOTATIONS.revision] === undefined || isKept(object, snapshot)) return undefined;
  const pods = [...snapshot.index.dependentsOf(object.uid)].filter(isPod).filter((pod) => !isFinished(pod));
  const keeps = snapshot.hasAll('Pod', object.namespace) ? ` (it keeps ${count(pods.length, 'pod')} alive)` : '';
  const why = `deployment/${object.name.replace(`-${hash}`, '')} made it, and nothing owns it now${keeps}`;
  return { why, command: kubectl(object, 'delete', nameOf(object)) };
}

/** An object that has waited for its `owner` for as long as a pod there may wait to start. */
export function unbound(scope: Scope, snapshot: Snapshot): Sign | undefined {
  const { object } = scope;
  const { namespace, ownerReferences, createdAt = snapshot.now } = object;
  const owner = namedOwner(object);
  if (!owner || ownerReferences.length > 0 || isTerminating(object)) return undefined;
  const age = snapshot.now - createdAt;
  if (findIn(snapshot, { ...owner, namespace }) !== 'gone') return undefined;
  if (age < (resolve(scope, 'pending-timeout').value ?? NEVER) || isKept(object, snapshot)) return undefined;
  const why = `it is ${formatAge(age)} old and its owner ${nameOf(owner)} does not exist, so nothing will delete it`;
  return { why, command: kubectl(object, 'delete', nameOf(object)) };
}
