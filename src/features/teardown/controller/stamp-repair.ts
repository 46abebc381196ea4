import { SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { WorkQueue } from '../../../kube/queue/work-queue.js';
import { changes } from '../../../model/metadata-edit.js';
import { hasOurFinalizer, type KubeObject } from '../../../model/objects.js';
import { about } from '../../../telemetry/logger.js';
import { stampsFor } from '../finalizers.js';

/** Time for the delete that follows a `tether free`: the API server may be unable to call us while we lead. */
const LEFT_OFF_MS = 10 * SECOND;

/** Adds the finalizers that admission missed, and takes our stamps off what is no longer managed. */
export class StampRepair implements Reconciler {
  readonly #context: Context;
  readonly #queue: WorkQueue;
  /** By version: when somebody took the finalizer off. */
  readonly #freedAt = new WeakMap<KubeObject, number>();

  constructor(context: Context) {
    this.#context = context;
    this.#queue = new WorkQueue({ ...context, name: 'stamps', concurrency: 8, handle: (uid) => this.#repair(uid) });
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (!before || !after || hasOurFinalizer(after)) return;
    const isFreed = hasOurFinalizer(before) && stampsFor(this.#context.cache.scopeOf(after))?.addFinalizers;
    const at = isFreed ? this.#context.now() : this.#freedAt.get(before);
    if (at) this.#freedAt.set(after, at);
  }

  notice(object: KubeObject): void {
    if (changes(object, stampsFor(this.#context.cache.scopeOf(object)))) this.#queue.add(object.namespace, object.uid);
  }

  async #repair(uid: string): Promise<number | undefined> {
    const { cache, live, log, now } = this.#context;
    const object = cache.index.get(uid);
    let edit = object && stampsFor(cache.scopeOf(object));
    if (!object || !changes(object, edit)) return undefined;
    const wait = (this.#freedAt.get(object) ?? 0) + LEFT_OFF_MS - now();
    if (wait > 0) return wait;
    // A namespace that has only just opted in looks, in a cache that lags, like one that has opted out.
    if (!edit.addFinalizers) edit = stampsFor(await live.scopeOf(object, cache.installation));
    if (!changes(object, edit)) return undefined;
    await editVersion(this.#context, object, edit);
    log.info(about(object), edit.addFinalizers ? 'stamped' : 'stamps removed');
    return undefined;
  }
}
