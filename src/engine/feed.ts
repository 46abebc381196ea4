import { isNamedKind } from '../model/kinds.js';
import type { ObjectIndex } from '../model/object-index.js';
import type { KubeObject } from '../model/objects.js';
import type { Context, Reconciler } from './context.js';
import type { Planning } from './planning.js';

const OBJECTS_PER_TURN = 500;

/** Shows the reconcilers all that the cache holds, and from then on whatever a change bears on. Gives the way to show one again. */
export function feed(
  { cache, bulkhead, sweeps, signal }: Context,
  planning: Planning,
  affectedBy: (before: KubeObject | undefined, after: KubeObject | undefined, index: ObjectIndex) => KubeObject[],
  reconcilers: readonly Reconciler[],
): (object: KubeObject) => void {
  function notice(object: KubeObject): void {
    const scope = cache.scopeOf(object);
    const plans = planning.plansFor(scope);
    for (const each of reconcilers) if (each.notice) bulkhead.run(each, object, () => each.notice?.(scope, plans));
  }

  // In slices, so that reviews are answered while a large cluster or namespace is gone through.
  function noticeAll(objects: readonly KubeObject[], from = 0): void {
    if (signal.aborted) return;
    for (const { uid } of objects.slice(from, from + OBJECTS_PER_TURN)) {
      const object = cache.index.get(uid);
      if (object && (object.namespace || isNamedKind(object.kind))) bulkhead.run(notice, object, () => notice(object));
    }
    if (from + OBJECTS_PER_TURN < objects.length) {
      sweeps.add(objects);
      setImmediate(noticeAll, objects, from + OBJECTS_PER_TURN);
    } else if (from > 0) sweeps.delete(objects);
  }

  cache.subscribe((before, after) => {
    const object = after ?? before;
    for (const each of reconcilers) bulkhead.run(each, object, () => each.changed?.(before, after));
    noticeAll(bulkhead.run(affectedBy, object, () => affectedBy(before, after, cache.index)) ?? []);
  }, signal);
  noticeAll([...cache.index.all()]);
  return (object) => noticeAll([object]);
}
