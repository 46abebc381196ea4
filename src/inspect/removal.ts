import { NEVER } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { latestKeepOver } from '../lifetimes/keep.js';
import { kubectl, type KubeObject } from '../model/objects.js';
import { scopeIn, type Sign, type Snapshot } from './snapshot.js';

/** Whether a `keep-until` keeps it, or something that would go with it. Then it is no leftover. */
export function isKept(object: KubeObject, snapshot: Snapshot): boolean {
  return latestKeepOver(scopeIn(snapshot, object), snapshot.index).until > snapshot.now;
}

/** For a fault that deleting `target` would end. What is kept is only shown. */
export function adviseRemoval(why: string, target: KubeObject, snapshot: Snapshot): Sign {
  const { by, until } = latestKeepOver(scopeIn(snapshot, target), snapshot.index);
  if (until <= snapshot.now) return { why, command: kubectl(target, 'delete', nameOf(target)) };
  const kept = `The keep-until of ${nameOf(by)} keeps ${nameOf(target)}${until < NEVER ? ` until ${formatTime(until)}` : ''}`;
  return { why: `${why.replace(/\.$/, '')}. ${kept}`, command: kubectl(target, 'describe', nameOf(target)) };
}

/** The Job that controls this pod. If Jobs could not be read, a stand-in under which the pod is found. */
export function jobOf(pod: KubeObject, { name, uid }: { name: string; uid: string }, { index }: Snapshot): KubeObject {
  return index.get(uid) ?? { ...pod, kind: 'Job', name, uid, ownerReferences: [] };
}
