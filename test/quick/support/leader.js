import { setMaxListeners } from 'node:events';
import { startControllers } from '#dist/src/controllers.js';
import { ClusterCache } from '#dist/src/kube/cache/cluster-cache.js';
import { NamedKinds } from '#dist/src/kube/named-kinds.js';
import { DEFAULT_TUNING } from '#dist/src/model/bulletin.js';
import { NAME } from '#dist/src/model/names.js';
import { createLogger } from '#dist/src/telemetry/logger.js';

/** The real cache and controllers, as the leader runs them, for the length of test `t`. Gives the cache. */
export async function lead(t, { client }, { lifetimeKinds = [], kubelets } = {}) {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  t.teardown(() => stop.abort());
  const runtime = { client, log: createLogger('silent'), signal: stop.signal };
  const cache = new ClusterCache(runtime, { namespace: NAME, flags: {} });
  const entries = lifetimeKinds.map((word) => ({ word, role: 'lifetime' }));
  const kinds = new NamedKinds(runtime, cache, entries, () => undefined);
  await kinds.resolve();
  await cache.start();
  await kinds.start();
  await cache.startPods();
  const term = { signal: stop.signal, check: () => stop.signal.throwIfAborted() };
  const tuning = { ...DEFAULT_TUNING, nodeQuarantineMs: 1, maxActionsPerMinute: 60_000 };
  startControllers(runtime, term, cache, tuning, kubelets, kinds);
  return cache;
}
