import type { Context } from '../../../engine/context.js';
import { ObjectMemory } from '../../../engine/per-object.js';
import { isRefusal, isStale } from '../../../kube/api/api-error.js';
import { editAnyVersion } from '../../../kube/edit-metadata.js';
import type { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import { hasOurFinalizer, isTerminating, type KubeObject } from '../../../model/objects.js';
import { type Scope, topOf } from '../../../model/scope.js';
import { about } from '../../../telemetry/logger.js';
import { metrics } from '../../../telemetry/metrics.js';
import { unstamp, unstampWhole } from '../finalizers.js';
import { describeLeftBehind, describeRefusal, describeTimeout } from '../messages.js';
import { giveUpTime, teardownStepOf, treeOf } from '../teardown.js';
import type { WaitingParents } from './waiting-parents.js';

const TIMED_OUT = 'its teardown-timeout is over';

/** The ways in which our finalizer comes off a terminating parent. */
export class Releases {
  readonly #context: Context;
  readonly #waiting: WaitingParents;
  readonly #requests: FairLimiter;
  /** Parents that we have released and that the cache still shows, with how often their kind had been listed. */
  readonly #done: ObjectMemory<number>;

  constructor(context: Context, waiting: WaitingParents, requests: FairLimiter) {
    this.#context = context;
    this.#waiting = waiting;
    this.#requests = requests;
    this.#done = new ObjectMemory(context);
  }

  /** A later list that still shows one may be of a restored etcd. */
  has({ uid, kind }: KubeObject): boolean {
    return this.#done.get(uid) === this.#context.cache.listsOf(kind);
  }

  asEmpty(scope: Scope): Promise<void> {
    return this.#release(scope, 'empty', 'its pods are gone');
  }

  /** Only pods are left that no longer hold it. */
  async asLeaving(scope: Scope, pods: readonly KubeObject[]): Promise<void> {
    const { object: parent } = scope;
    await this.#release(scope, 'left-behind', 'its last pods cannot be running', unstampWhole(parent));
    for (const each of [parent, topOf(scope)].filter(isTerminating)) {
      this.#context.events.record(each, 'Warning', 'PodsLeftBehind', describeLeftBehind(each, pods));
    }
  }

  /** False if a live read disagrees: a cache that lags behind an opt-in, or a Deployment's deletion, lets go too soon. */
  async asUnwanted(scope: Scope): Promise<boolean> {
    const next = teardownStepOf(await this.#liveScope(scope));
    if (next.step === 'let-go') await this.#release(scope, 'let-go', next.because);
    return next.step === 'let-go';
  }

  /** False if a live read finds a longer timeout. One that fails does not: this is the way out of such failures. */
  async asTimedOut(scope: Scope, holders: readonly KubeObject[]): Promise<boolean> {
    const { cache, events, now } = this.#context;
    if (giveUpTime(await this.#liveScope(scope).catch(() => scope)) > now()) return false;
    const tree = treeOf(scope, cache.index, holders);
    // Children first: once the parent is gone, they no longer inherit its timeout.
    for (const child of tree.filter((each) => hasOurFinalizer(each) && isTerminating(each)).reverse()) {
      const childScope = cache.scopeOf(child);
      if (this.has(child) || giveUpTime(childScope) > now()) continue;
      await this.#release(childScope, 'timeout', TIMED_OUT).catch((error: unknown) => {
        if (!isRefusal(error) && !isStale(error)) throw error;
      });
    }
    await this.#release(scope, 'timeout', TIMED_OUT);
    events.record(scope.object, 'Warning', 'TeardownTimedOut', describeTimeout(scope, tree));
    return true;
  }

  /** An owner in an API that is down is taken from the cache, since we always let go. */
  #liveScope({ object }: Scope): Promise<Scope> {
    const { cache, live } = this.#context;
    const underCachedOwners = async (): Promise<Scope> =>
      cache.scopeOf(object, await live.object('Namespace', '', object.namespace));
    return this.#requests.run(object, () => live.scopeOf(object, cache.installation).catch(underCachedOwners));
  }

  async #release(
    scope: Scope,
    reason: 'empty' | 'left-behind' | 'timeout' | 'let-go',
    because: string,
    edit = unstamp(scope.object),
  ): Promise<void> {
    const { cache, log } = this.#context;
    const parent = scope.object;
    try {
      await this.#requests.run(parent, () => editAnyVersion(this.#context, parent, edit));
    } catch (error) {
      if (isRefusal(error)) this.#waiting.refused(scope, describeRefusal(parent, error.message));
      throw error;
    }
    this.#done.set(parent.uid, cache.listsOf(parent.kind));
    this.#waiting.leave(parent.uid);
    metrics.releases.inc({ reason });
    log.info(about(parent), `removed our finalizer because ${because}`);
  }
}
