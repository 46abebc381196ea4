// What a reconciler keeps for each object. It lasts only while the cache has that object.
import { NEVER } from '../base/duration.js';
import { WorkQueue, type WorkQueueOptions } from '../kube/queue/work-queue.js';
import { isRevived, type KubeObject, namespaceOf } from '../model/objects.js';
import type { Scope } from '../model/scope.js';
import type { Context } from './context.js';

/** By UID. It has forgotten an object by the time that the reconcilers hear of its end, or of its revival. */
export class ObjectMemory<T> extends Map<string, T> {
  readonly #cache: Context['cache'];

  constructor({ cache, signal }: Context) {
    super();
    this.#cache = cache;
    cache.subscribe(
      (before, after) => before && (!after || isRevived(before, after)) && this.delete(before.uid),
      signal,
    );
  }

  override set(uid: string, value: T): this {
    return this.#cache.index.get(uid) ? super.set(uid, value) : this;
  }
}

/** `handle` gets each object as the cache has it when its turn comes, and may give the wait until another. */
export class ObjectQueue<T extends KubeObject = KubeObject> extends WorkQueue {
  constructor(
    context: Context,
    options: Pick<WorkQueueOptions, 'name' | 'concurrency' | 'leastConcurrency'>,
    handle: (scope: Scope<T>) => Promise<number | undefined>,
  ) {
    const { cache, signal } = context;
    async function run(uid: string): Promise<number | undefined> {
      const object = cache.index.get(uid) as T | undefined;
      return object && handle(cache.scopeOf(object));
    }
    super({ ...context, ...options, handle: run });
    cache.subscribe((before, after) => before && !after && this.cancel(before.uid), signal);
  }

  /** A wait of NEVER calls its turn off. */
  put(object: T, waitMs = 0): void {
    if (waitMs < NEVER) this.add(namespaceOf(object), object.uid, waitMs);
    else this.cancel(object.uid);
  }
}
