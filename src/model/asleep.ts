// The mark `asleep`, and what a sleep reaches.
import { NEVER } from '../base/duration.js';
import { formatTime, timeOf } from '../base/time.js';
import { isNamedKind, type Kind, workloadKindOf } from './kinds.js';
import { MARKS, ORPHAN } from './names.js';
import { controllerOf, isFinished, isPod, isTerminating, type KubeObject } from './objects.js';
import type { Scope } from './scope.js';
import { isText, isTrue, optional, readMark, type Shape, signedMark } from './signed-marks.js';

/** Their pods are deleted, and their new ones refused. Nothing waits for such a pod to finish. */
const REPLICATORS: readonly (Kind | undefined)[] = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet'];

export interface Sleep {
  readonly since: number;
  /** When the object is deleted. */
  readonly until: number;
  /** It has reached a ceiling, so no `keep-until` wakes it. */
  readonly isFinal: boolean;
}

interface Stored {
  readonly since: string;
  readonly until?: string;
  readonly final?: true;
}

const STORED: Shape<Stored> = {
  since: isText,
  until: optional(isText),
  final: optional(isTrue),
};

export function sleepMark(object: KubeObject, { since, until, isFinal }: Sleep, key: string): string {
  const end = until < NEVER ? formatTime(until) : undefined;
  return signedMark(object, MARKS.asleep, { since: formatTime(since), until: end, final: isFinal || undefined }, key);
}

export function sleepOn(object: KubeObject, key?: string): Sleep | undefined {
  // A Deployment copies the mark to its ReplicaSets.
  const stored = controllerOf(object) ? undefined : readMark<Stored>(object, MARKS.asleep, STORED, key);
  const since = timeOf(stored?.since);
  return since ? { since, until: timeOf(stored?.until) ?? NEVER, isFinal: stored?.final === true } : undefined;
}

/** The owners and the Namespace that bear the mark, and whose delete would take this object along. */
export function markedAbove({ object, owners, namespace }: Scope): KubeObject[] {
  const marked: KubeObject[] = [];
  let below = object;
  for (const owner of owners) {
    if (below.ownerReferences.length > 1 || owner.finalizers.includes(ORPHAN)) break;
    if (owner.annotations?.[MARKS.asleep] !== undefined) marked.push(owner);
    below = owner;
  }
  // Once Namespaces are no longer a named kind, nothing would wake one.
  return namespace?.annotations?.[MARKS.asleep] !== undefined && isNamedKind('Namespace')
    ? [...marked, namespace]
    : marked;
}

/** A pod that a sleep deletes, or refuses. */
export function isReplica(object: KubeObject): boolean {
  return isPod(object) && !isFinished(object) && !isTerminating(object) && REPLICATORS.includes(makerOf(object));
}

export function isRefusedInSleep(object: KubeObject): boolean {
  return isReplica(object) || (object.kind === 'Job' && makerOf(object) === 'CronJob');
}

/** A sleep refuses what its controller creates for it. */
export function isStoppedBySleep({ kind }: KubeObject): boolean {
  return kind === 'CronJob' || REPLICATORS.includes(kind);
}

function makerOf(object: KubeObject): Kind | undefined {
  const controller = controllerOf(object);
  return controller && workloadKindOf(controller);
}
