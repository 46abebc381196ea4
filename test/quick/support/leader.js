import { setMaxListeners } from 'node:events';
import { History } from '#dist/src/features/history/controller.js';
import { DEFAULT_TUNING } from '#dist/src/model/bulletin.js';
import { NAME } from '#dist/src/model/names.js';
import { outagesAt } from '#dist/src/model/outages.js';
import { createLogger } from '#dist/src/telemetry/logger.js';

/** The parts of a leader, from the build whose `main` is given: this one, or one with a planted bug. */
export async function loadBuild(main = import.meta.resolve('#dist/cli/main.js')) {
  const files = ['controllers.js', 'kube/cache/cluster-cache.js', 'kube/named-kinds.js'];
  const modules = files.map((file) => import(new URL(`../src/${file}`, new URL(main, 'file:'))));
  return Object.assign({}, ...(await Promise.all(modules)));
}

const THIS_BUILD = await loadBuild();

/**
 * The real cache and controllers, as the leader runs them, for the length of test `t`. Gives the `cache`, and `stop`,
 * which gives what the next leader would find on the Lease: pass that as `lastLeader`. `beforeLeading` may make one
 * edit, which the cache then has before the controllers start.
 */
export async function lead(t, { client }, options = {}) {
  const {
    lifetimeKinds = [],
    kubelets,
    flags = {},
    profiles = [],
    lastLeader,
    clusterBrake = 250,
    build = THIS_BUILD,
  } = options;
  const abort = new AbortController();
  const { signal } = abort;
  setMaxListeners(0, signal);
  t.teardown(() => abort.abort());
  const runtime = { client, log: createLogger('silent'), signal };
  const cache = new build.ClusterCache(runtime, { namespace: NAME, flags, profiles });
  const entries = lifetimeKinds.map((word) => ({ word, role: 'lifetime' }));
  const kinds = new build.NamedKinds(runtime, cache, entries, () => undefined);
  await kinds.resolve();
  await cache.start();
  await kinds.start();
  await cache.startPods();
  if (options.beforeLeading) {
    const seen = new Promise((resolve) => cache.subscribe(resolve, signal));
    options.beforeLeading();
    await seen;
  }
  const now = client.clock.now();
  const outages = outagesAt(now, options.standingSince ?? now, lastLeader);
  const term = { signal, lastLeader, outages, check: () => signal.throwIfAborted() };
  const tuning = { ...DEFAULT_TUNING, nodeQuarantineMs: 1, maxActionsPerMinute: 60_000, clusterBrake };
  const history = options.history ? new History(runtime, NAME) : undefined;
  const audience = { history, notify: options.notify, alertmanager: options.alertmanager };
  const bulletin = build.startControllers(runtime, term, cache, tuning, kubelets, kinds, 'key', audience);
  function stop() {
    const left = {
      flags,
      bulletin: { outages, profiles, ...kinds.report(), ...bulletin() },
      renewedAt: client.clock.now(),
    };
    abort.abort();
    return left;
  }
  return { cache, bulletin, stop };
}
