import type { Context, Reconciler } from '../../../engine/context.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { WorkQueue } from '../../../kube/queue/work-queue.js';
import { MARKS } from '../../../model/names.js';
import { isFinished, isPod, type KubeObject } from '../../../model/objects.js';
import { deployerOf } from '../../../model/pod-roles.js';
import { isEnforced } from '../../../model/scope.js';
import { about } from '../../../telemetry/logger.js';
import { configAwaitedBy, nextInTurn } from '../one-at-a-time.js';
import type { StoredClaim } from './claim-store.js';

/**
 * OpenShift asks ever more seldom for a deployer that is denied, and after 164 s no more. Any write to the rollout has
 * it ask at once, so one is made when the rollout's turn comes.
 */
export class RolloutTurns implements Reconciler {
  readonly #context: Context;
  readonly #queue: WorkQueue;

  constructor(context: Context) {
    this.#context = context;
    this.#queue = new WorkQueue({ ...context, name: 'turns', concurrency: 4, handle: (key) => this.#call(key) });
    // Its turn may have come while nobody led.
    for (const object of context.cache.index.all()) this.#expect(object.namespace, configAwaitedBy(object));
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const isLive = (object: KubeObject | undefined): boolean =>
      object !== undefined && isPod(object) && !isFinished(object);
    if (before && isLive(before) && !isLive(after)) this.#expect(before.namespace, deployerOf(before)?.config);
  }

  /** The claim's pod may never have come. */
  claimFreed({ type, namespace, key, podName }: StoredClaim): void {
    if (type === 'deployer') this.#expect(namespace, key.split('/')[0], podName);
  }

  #expect(namespace: string, config: string | undefined, lastHolder = ''): void {
    if (config) this.#queue.add(namespace, JSON.stringify([namespace, config, lastHolder]));
  }

  async #call(key: string): Promise<undefined> {
    const { cache, log, now } = this.#context;
    const [namespace, config, lastHolder] = JSON.parse(key) as [string, string, string];
    const rollout = nextInTurn(config, cache.index.inNamespace(namespace));
    // It was not we who refused the last holder, and calling it would only have it take the claim again, for ever.
    if (!rollout || lastHolder === `${rollout.name}-deploy` || !isEnforced(cache.scopeOf(rollout))) return;
    // To the millisecond, since a write that changes nothing is no write.
    await editVersion(this.#context, rollout, { annotations: { [MARKS.turnCameAt]: new Date(now()).toISOString() } });
    log.info(about(rollout), 'its turn has come');
  }
}
