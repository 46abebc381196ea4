import type { Context, Reconciler } from '../../../engine/context.js';
import { ObjectQueue } from '../../../engine/per-object.js';
import { isPod, type Pod, type KubeObject } from '../../../model/objects.js';
import { claimGroupOf, deployerOf } from '../../../model/pod-roles.js';
import { isManaged, topOf } from '../../../model/scope.js';
import { about } from '../../../telemetry/logger.js';
import { metrics } from '../../../telemetry/metrics.js';
import { describeBreach } from '../one-at-a-time.js';

/** Reports pods that got past one-at-a-time, in an outage or in audit mode. Which of two should go is not ours to say. */
export function reportBreaches(context: Context): Reconciler {
  const { cache, live, events, log } = context;
  const cachedRollout = (pod: Pod): KubeObject | undefined =>
    cache.index.find('ReplicationController', pod.namespace, deployerOf(pod)?.rollout ?? '');

  function breachBy(pod: Pod, rollout: KubeObject | undefined): string | undefined {
    if (!isManaged(cache.scopeOf(pod))) return undefined;
    return describeBreach(pod, cache.index.sameClaimAs(pod), (each) => (each === pod ? rollout : cachedRollout(each)));
  }

  const queue = new ObjectQueue<Pod>(
    context,
    { name: 'breaches', concurrency: 2 },
    async (scope): Promise<undefined> => {
      const pod = scope.object;
      // On a retry, the new deployer can reach the cache before the phase that allows it.
      const name = deployerOf(pod)?.rollout;
      const message = breachBy(pod, name ? await live.object('ReplicationController', pod.namespace, name) : undefined);
      if (!message || !events.record(pod, 'Warning', 'OneAtATimeBreached', message)) return;
      events.record(topOf(scope), 'Warning', 'OneAtATimeBreached', message);
      log.warn(about(pod), message);
      metrics.breaches.inc();
    },
  );
  return {
    notice({ object }) {
      if (isPod(object) && claimGroupOf(object) && breachBy(object, cachedRollout(object))) queue.put(object);
    },
  };
}
