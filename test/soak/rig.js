import { setTimeout as sleep } from 'node:timers/promises';
import { KINDS } from '#dist/src/model/kinds.js';
import { NAME } from '#dist/src/model/names.js';
import { rawApi } from '../support/api.js';
import { installDeploymentConfigs } from '../support/deployment-config-crd.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { configMap, foreignWebhook, startCluster, startService, waitFor } from '../support/index.js';
import { spreadOver } from '../support/load-balancer.js';
import { templateArgs } from '../support/manifests.js';
import { defineKind } from '../support/named-kinds.js';
import { grant } from '../support/rights.js';
import { serviceKubeconfig } from '../support/service-account.js';
import { FAST_CONTROLLERS } from '../support/trees.js';
import { recordHistory } from './history.js';
import { PAUSE_MAP } from './lifetime-steps.js';
import { NOTICE, SHORT } from './record.js';

export const WIDGETS = { kind: 'Widget', group: 'example.com', version: 'v1', plural: 'widgets' };
export const RESOURCES = { ...KINDS, Widget: WIDGETS };
const NAMED = { lifetimeKinds: ['namespaces', 'secrets'], parentKinds: [`${WIDGETS.plural}.${WIDGETS.group}`] };
const FLAGS = [
  ...['--node-quarantine', SHORT.text, '--expiry-notice', NOTICE.text, '--max-actions-per-minute', '6000'],
  // The runs must not hold each other back.
  ...['--brake', 'off', '--cluster-brake', 'off'],
  ...['--lifetime-kinds', NAMED.lifetimeKinds.join(), '--parent-kinds', NAMED.parentKinds.join()],
];

export const SLOW_ADMISSION = 'slow-admission';
const SLOW_ADMISSION_MS = 1000;
/** Every run feels a kill, so they are spaced out; the runs beside it would otherwise see nothing but outages. */
const CALM_AFTER_KILL_MS = 15_000;
const BETWEEN_RESETS_MS = 15_000;

/** What runs share: a cluster, its history, and two replicas behind one address, each with a fault proxy. */
export async function startRig(t, { main } = {}) {
  const cluster = await startCluster(t, {
    sessions: true,
    async beforeControllers(client) {
      await installDeploymentConfigs(client);
      await defineKind({ client, ...rawApi(client) }, WIDGETS.kind, WIDGETS.group);
    },
    controllerManagerFlags: FAST_CONTROLLERS,
  });
  const history = await recordHistory(t, cluster, RESOURCES);
  await foreignWebhook(t, cluster, {
    rules: [{ resources: ['pods'] }],
    handler: ({ object }) => (object.metadata.labels?.[SLOW_ADMISSION] ? sleep(SLOW_ADMISSION_MS) : undefined),
  });

  const input = { image: { repository: 'localhost/none' }, ...NAMED };
  const chart = await cluster.helm([...templateArgs(), '--no-hooks', '--values=-'], { input });
  if (chart.code !== 0) throw new Error(chart.stderr);
  await cluster.namespace({ name: NAME });
  const kubeconfig = await serviceKubeconfig(cluster, NAME, chart.stdout);
  // Under --url, the kubelets are read through the API server.
  await grant(cluster, `system:serviceaccount:${NAME}:${NAME}`, [{ resources: ['nodes/proxy'], verbs: ['get'] }]);
  await cluster.create(configMap(PAUSE_MAP, { namespace: NAME }));
  const replicas = [];
  await spreadOver(t, 2, async ({ port, args }) => {
    const proxy = await startFaultProxy(t, cluster, { kubeconfig });
    const options = { kubeconfig: proxy.kubeconfig, port, args: [...args, ...FLAGS], main };
    replicas.push({ proxy, service: await startService(t, cluster, options) });
  });

  let recovery = Promise.resolve();
  let calmUntil = 0;
  let [resets, resetAt] = [0, -Infinity];
  const leads = ({ service }) => service.logs.findLast(({ msg }) => /^(ready|.*leading)$/.test(msg))?.msg === 'leading';

  // As a kubelet would: a process whose first requests meet a fault exits, and is started again.
  async function revive(service, attempts = 5) {
    await service.restart({ main }).catch((error) => {
      if (attempts === 1 || !error.message.startsWith('the service ended (1)')) throw error;
      service.stderr = service.stderr.replace(/^error: .*\n$/m, '');
      return revive(service, attempts - 1);
    });
  }

  /** Resolves once the process is dead, or at once during a calm. It comes back in the background. */
  async function kill(replica, failOver) {
    if (!replica || performance.now() < calmUntil) return;
    calmUntil = Infinity;
    const killed = replica.service.kill();
    const other = replicas.find((each) => each !== replica);
    recovery = killed.then(async () => {
      if (failOver) await waitFor('the other replica to lead', () => leads(other));
      await revive(replica.service);
      calmUntil = performance.now() + CALM_AFTER_KILL_MS;
    });
    rig.kills++;
    await killed;
  }

  const rig = {
    cluster,
    history,
    replicas,
    kills: 0,
    kill,
    killLeader: (failOver) => kill(replicas.find(leads), failOver),

    /** Spaced out too: one process plays both proxies, and makes every handshake that follows. */
    resetConnections() {
      if (performance.now() < resetAt + BETWEEN_RESETS_MS) return;
      resetAt = performance.now();
      replicas[resets++ % replicas.length].proxy.resetConnections();
    },

    keepCalm: () => void (calmUntil = Math.max(calmUntil, performance.now() + 1000)),
    /** Resolves once both replicas run. */
    recovered: () => recovery,

    /** Replaces both replicas by another build. */
    async switchTo(build) {
      await recovery;
      main = build;
      await Promise.all(replicas.map(({ service }) => service.stop()));
      await Promise.all(replicas.map(({ service }) => service.restart({ main })));
    },
  };
  return rig;
}
