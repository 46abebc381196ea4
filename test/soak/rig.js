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
import { isLeading } from '../support/replicas.js';
import { grant } from '../support/rights.js';
import { serviceKubeconfig } from '../support/service-account.js';
import { FAST_CONTROLLERS } from '../support/trees.js';
import { recordHistory } from './history.js';
import { PAUSE_MAP } from './lifetime-steps.js';
import { PROFILES } from './profiles.js';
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
const CALM_AFTER_KILL_MS = 20_000;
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
  const history = await recordHistory(t, cluster, RESOURCES, PROFILES);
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
  let profiles = PROFILES;
  const changing = (args) => ({ main, args: [...args, ...FLAGS, '--profiles', JSON.stringify(profiles)] });
  await spreadOver(t, 2, async ({ port, args }) => {
    const proxy = await startFaultProxy(t, cluster, { kubeconfig });
    const options = { kubeconfig: proxy.kubeconfig, port, ...changing(args) };
    replicas.push({ proxy, args, service: await startService(t, cluster, options) });
  });
  // The commands, too, go by the cluster's clock.
  const usersProxy = await startFaultProxy(t, cluster);

  let recovery = Promise.resolve();
  let [calmUntil, waves] = [0, 0];
  const leads = ({ service }) => service.logs.findLast(({ msg }) => /^(ready|.*leading)$/.test(msg))?.msg === 'leading';

  // As a kubelet would: a process whose first requests meet a fault exits, and is started again.
  async function revive(replica, attempts = 5) {
    const { service, args } = replica;
    await service.restart(changing(args)).catch((error) => {
      if (attempts === 1 || !error.message.startsWith('the service ended (1)')) throw error;
      service.stderr = service.stderr.replace(/^error: .*\n$/m, '');
      return revive(replica, attempts - 1);
    });
  }

  /** Resolves once the process is dead, or at once during a calm. It comes back in the background. */
  async function kill(replica, failOver) {
    if (!replica || waves > 0 || performance.now() < calmUntil) return;
    calmUntil = Infinity;
    const absence = rig.beginAbsence();
    const killed = replica.service.kill();
    const other = replicas.find((each) => each !== replica);
    recovery = killed.then(async () => {
      if (failOver) await waitFor('the other replica to lead', () => leads(other));
      await revive(replica);
      await rig.endAbsence(absence);
      calmUntil = performance.now() + CALM_AFTER_KILL_MS;
    });
    rig.kills++;
    await killed;
  }

  const rig = {
    cluster,
    history,
    replicas,
    /** For a command. */
    env: { ...cluster.env, KUBECONFIG: usersProxy.kubeconfig },
    absences: [],
    resets: [],
    kills: 0,
    kill,
    killLeader: (failOver) => kill(replicas.find(leads), failOver),

    /** Spaced out too: one process plays both proxies, and makes every handshake that follows. */
    resetConnections() {
      if (Date.now() < rig.resets.at(-1) + BETWEEN_RESETS_MS) return;
      replicas[rig.resets.push(Date.now()) % replicas.length].proxy.resetConnections();
    },

    beginAbsence() {
      rig.absences.push({ from: Date.now() });
      return rig.absences.at(-1);
    },

    /** Resolves once a replica leads, and has renewed the Lease. */
    async endAbsence(absence) {
      const renewal = async () => (await cluster.get('Lease', NAME, { namespace: NAME })).spec.renewTime;
      const stale = await renewal();
      const isLed = async () =>
        (await renewal()) !== stale &&
        (await Promise.all(replicas.map(({ service }) => isLeading(service)))).includes(true);
      await waitFor('a leader', isLed, { timeout: 120_000 });
      absence.to = Date.now();
    },

    /** Starts both replicas, which are down. */
    async restart(absence = rig.beginAbsence()) {
      await Promise.all(replicas.map((replica) => revive(replica)));
      await rig.endAbsence(absence);
    },

    /** From the next start. */
    setProfiles: (changed) => history.changeProfiles((profiles = changed)),

    shiftClock(ms) {
      for (const proxy of [usersProxy, ...replicas.map((replica) => replica.proxy)]) proxy.dateShiftMs = ms;
    },

    /** No kill until the function that this gives is called. */
    stayCalm() {
      waves++;
      return () => waves--;
    },

    keepCalm: () => void (calmUntil = Math.max(calmUntil, performance.now() + 1000)),
    /** Resolves once both replicas run. */
    recovered: () => recovery,

    /** Replaces both replicas by another build. */
    async switchTo(build) {
      await recovery;
      main = build;
      await Promise.all(replicas.map(({ service }) => service.stop()));
      await rig.restart();
    },
  };
  return rig;
}
