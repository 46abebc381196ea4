import { NEVER, SECOND } from '../../../base/duration.js';
import { allEnded } from '../../../base/retry.js';
import type { Actions } from '../../../engine/actions.js';
import type { Context } from '../../../engine/context.js';
import { isRefusal, isStale, retryAfterOf } from '../../../kube/api/api-error.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import type { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import type { Kind } from '../../../model/kinds.js';
import { changes } from '../../../model/metadata-edit.js';
import type { Parent, KubeObject } from '../../../model/objects.js';
import { childStamp } from '../finalizers.js';
import { teardownStepOf } from '../teardown.js';

/** A conflict is usually over the object, and the watch brings a newer version. But a quota has conflicts too. */
const AFTER_CONFLICT_MS = 3 * SECOND;
const AFTER_GAP_MS = SECOND / 2;
const AFTER_REFUSAL_MS = 15 * SECOND;

/** Deletes the dependents of due parents: each version once, however often its parent is reconciled. */
export class DependentDeletes {
  readonly #context: Context;
  readonly #actions: Actions;
  readonly #requests: FairLimiter;
  readonly #notBefore = new WeakMap<KubeObject, number>();
  /** After a Retry-After, so that the thousands that may wait their turn do not each fail. */
  readonly #quietUntil = new Map<Kind, number>();

  constructor(context: Context, actions: Actions, requests: FairLimiter) {
    this.#context = context;
    this.#actions = actions;
    this.#requests = requests;
  }

  /** Resolves to the time at which one of them is to be tried again. */
  async deleteAll(parent: Parent, dependents: readonly KubeObject[]): Promise<number> {
    const notBefore = (dependent: KubeObject): number => this.#notBefore.get(dependent) ?? 0;
    const now = this.#context.now();
    const ready = dependents.filter((dependent) => notBefore(dependent) <= now);
    await allEnded(ready.map((dependent) => this.#attempt(parent, dependent)));
    return dependents.reduce((first, dependent) => Math.min(first, notBefore(dependent) || NEVER), NEVER);
  }

  async #attempt(parent: Parent, dependent: KubeObject): Promise<void> {
    const { cache, now } = this.#context;
    // The preconditions cover the dependent. Its parent may be live again, in an etcd that was restored.
    const quietUntil = (): number =>
      cache.gapIn(parent.kind) ? now() + AFTER_GAP_MS : (this.#quietUntil.get(dependent.kind) ?? 0);
    this.#notBefore.set(dependent, NEVER);
    try {
      await this.#requests.run(parent, async () => {
        if (quietUntil() > now()) this.#notBefore.set(dependent, quietUntil());
        else if (!(await this.#delete(parent, dependent))) this.#notBefore.delete(dependent);
      });
    } catch (error) {
      const askedMs = retryAfterOf(error);
      if (askedMs > 0) this.#quietUntil.set(dependent.kind, now() + askedMs);
      const pause = isStale(error) ? AFTER_CONFLICT_MS : isRefusal(error) ? AFTER_REFUSAL_MS : 0;
      this.#notBefore.set(dependent, now() + Math.max(pause, askedMs));
      if (pause === 0 && askedMs === 0) throw error;
    }
  }

  /** False if anything that the decision saw changed while it waited its turn. That change queues the parent again. */
  async #delete({ uid }: Parent, dependent: KubeObject): Promise<boolean> {
    const { cache } = this.#context;
    const parent = cache.index.get(uid);
    const scope = parent && cache.scopeOf(parent);
    if (!scope || teardownStepOf(scope).step !== 'tear-down' || cache.index.get(dependent.uid) !== dependent)
      return false;

    const stamp = childStamp(cache.scopeOf(dependent));
    let stamped = dependent;
    try {
      if (changes(dependent, stamp)) stamped = await editVersion(this.#context, dependent, stamp);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // What refuses this update would refuse the removal of any finalizer, so the child has to go without one.
      await this.#actions.deleteWithParent(scope, dependent, 'Background');
      return true;
    }
    await this.#actions.deleteWithParent(scope, stamped);
    return true;
  }
}
