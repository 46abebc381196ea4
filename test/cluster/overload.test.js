import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { KINDS } from '#dist/src/model/kinds.js';
import { NAME } from '#dist/src/model/names.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { pod, replicaSet, serviceKubeconfig, startCluster, startService, waitFor } from '../support/index.js';
import { isLive, NOWHERE, ours, watchCaughtUp } from '../support/outcomes.js';
import { isLeading } from '../support/replicas.js';
import { FAST_CONTROLLERS } from '../support/trees.js';

const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1';

t.setTimeout(600_000);
t.jobs = 2;

const peakMiB = ({ pid }) => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;
const secondsSince = (start) => Math.round((performance.now() - start) / 100) / 10;

/** Puts the service's requests in a priority level that has five seats, borrows none and queues nothing. */
async function confine(cluster) {
  const levels = await cluster.list('PriorityLevelConfiguration');
  const shares = levels.reduce((sum, { spec }) => sum + (spec.limited?.nominalConcurrencyShares ?? 0), 0);
  const limited = {
    // A stock API server shares out 600 seats, and rounds up.
    nominalConcurrencyShares: Math.floor((5 * shares) / 595),
    borrowingLimitPercent: 0,
    limitResponse: { type: 'Reject' },
  };
  const create = (kind, spec) => cluster.create({ apiVersion: FLOW_CONTROL, kind, metadata: { name: 'narrow' }, spec });
  await create('PriorityLevelConfiguration', { type: 'Limited', limited });
  const subjects = [{ kind: 'ServiceAccount', serviceAccount: { namespace: NAME, name: NAME } }];
  const resourceRules = [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'], clusterScope: true }];
  const rules = [{ subjects, resourceRules }];
  await create('FlowSchema', { matchingPrecedence: 50, priorityLevelConfiguration: { name: 'narrow' }, rules });
  await waitFor(
    'the schema to be taken up',
    async () => (await cluster.get('FlowSchema', 'narrow')).status?.conditions,
  );
}

t.test('under load', async (t) => {
  const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
  const service = await startService(t, cluster);

  await t.test('a teardown adapts to a priority level that rejects', async (t) => {
    const ns = await cluster.namespace({ mode: 'enforce' });
    await ns.create(replicaSet('web', { replicas: 300, podSpec: NOWHERE }));
    const made = async () => (await ns.get('ReplicaSet', 'web')).status.replicas === 300;
    await waitFor('300 pods', made, { timeout: 180_000, interval: 250 });
    await confine(cluster);
    const start = performance.now();
    await ns.remove('ReplicaSet', 'web');
    await waitFor('the teardown', async () => !(await ns.get('ReplicaSet', 'web')), {
      timeout: 100_000,
      interval: 250,
    });
    const rejected = (await service.metrics()).sum('kube_tether_api_requests_total', { code: 429 });
    t.same(await ns.list('Pod'), []);
    t.ok(rejected > 0 && rejected < 150, `${rejected} requests were rejected, in ${secondsSince(start)} s`);
    await cluster.remove('FlowSchema', 'narrow');
  });

  await t.test('memory does not grow with the size of a page, or of a watch event', async (t) => {
    await service.restart();
    const idle = peakMiB(service);
    const ns = await cluster.namespace();
    // No scheduler takes them, so nothing writes them again.
    const large = { command: ['x'.repeat(2 ** 20)], podSpec: { schedulerName: 'none' } };
    const names = Array.from({ length: 80 }, (_, index) => `${index < 60 ? 'large' : 'small'}-${index}`);
    for (const name of names) await ns.create(pod(name, name.startsWith('large') ? large : {}));
    await watchCaughtUp(cluster, pod);
    t.ok(peakMiB(service) - idle < 100, `watching took ${Math.round(peakMiB(service) - idle)} MiB`);
    await service.restart();
    // It is ready before it has listed the pods, and leads only after.
    await waitFor('the service to lead', () => isLeading(service));
    t.ok(peakMiB(service) - idle < 100, `listing took ${Math.round(peakMiB(service) - idle)} MiB`);

    const listed = [];
    for await (const { items } of cluster.client.pages(KINDS.Pod, { namespace: ns.name })) {
      listed.push(...items.map(({ metadata }) => metadata.name));
    }
    t.same(listed, names.toSorted(), 'and each object is listed once');
  });
});

t.test('after an outage', async (t) => {
  const cluster = await startCluster(t, { node: false });
  const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
  const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig });

  /** The pod takes a watch, a term, a queue and a write. */
  async function resumes(t, outage) {
    const ns = await cluster.namespace({ mode: 'enforce' });
    await outage();
    const start = performance.now();
    await ns.create(pod('brief', { annotations: ours({ ttl: '1s' }) }));
    await waitFor('the ttl to end', async () => !(await isLive(ns, 'Pod', 'brief')), { timeout: 45_000 });
    t.pass(`after ${secondsSince(start)} s`);
  }

  await t.test('work resumes when the API server is back', async (t) => {
    await resumes(t, () => cluster.restartApiServer(() => sleep(25_000)));
    const tries = proxy.requests.filter(({ resource, status }) => resource === 'pods' && !status);
    const gaps = tries.slice(1).map(({ at }, index) => at - tries[index].at);
    const gap = Math.round(Math.min(...gaps.slice(-2)));
    t.ok(gap < 5000, `by the end, it still tried every ${gap} ms`);
  });

  await t.test('work resumes when it had asked for a long pause', (t) =>
    resumes(t, async () => {
      const busy = proxy.on({ resource: 'pods' }, faults.status(429, { retryAfter: 60 }), { times: 1 });
      await waitFor('the watch to be cut', () => proxy.cutWatches('pods') > 0);
      await waitFor('the watch to be turned away', () => busy.hits.length > 0);
    }),
  );

  await t.test('work resumes when the connections had gone silent', async (t) => {
    await service.restart();
    await watchCaughtUp(cluster, pod);
    await resumes(t, proxy.silenceConnections);
  });
});
