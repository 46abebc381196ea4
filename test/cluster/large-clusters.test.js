import t from 'tap';
import { inBatches } from '../support/batches.js';
import { pod } from '../support/builders.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { serviceKubeconfig, startCluster, startService, waitFor } from '../support/index.js';
import { gone, ours } from '../support/outcomes.js';
import { tether } from '../support/tether.js';
import { runningTree } from '../support/trees.js';

const WAVE = 200;

const cluster = await startCluster(t);
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
let letPodsBeListed;
const mayList = new Promise((resolve) => (letPodsBeListed = resolve));
const podList = proxy.on(
  { list: true, resource: 'pods', namespace: undefined },
  faults.hold(() => mayList),
);
const args = ['--max-actions-per-minute=600000'];
const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig, args });

const [ns, wave] = [await cluster.namespace({ mode: 'enforce' }), await cluster.namespace({ mode: 'enforce' })];

await t.test('a replica that has yet to list the pods admits as any other, and does not lead', async (t) => {
  t.ok(podList.hits.length > 0, 'it is ready, and the list has not been answered');
  const driver = await ns.create(pod('driver', { annotations: ours({ 'pending-timeout': '7m' }) }));
  const { annotations } = (await ns.create(pod('executor', { owner: driver }))).metadata;
  const timeOf = (mark) => Date.parse(annotations[`kube-tether.io/${mark}`]);
  t.equal(timeOf('pending-deadline') - timeOf('last-progress'), 7 * 60_000, "a pod's settings are passed down");

  const web = await runningTree(ns, 'ReplicaSet', 'web', { replicas: 1, grace: 0 });
  await ns.remove('ReplicaSet', 'web');
  const refusalOf = (write) => write.then(String, ({ message }) => message);
  const isRefused = async () =>
    /replicaset\/web is being deleted/.test(await refusalOf(ns.create(pod('late', { owner: web }), { dryRun: 'All' })));
  await waitFor('a pod for it to be refused', isRefused);
  t.match(await refusalOf(ns.patch('ReplicaSet', 'web', { spec: { replicas: 2 } })), 'waiting for its pods');
  const { stderr } = await cluster.kubectl(['annotate', 'namespace', ns.name, 'kube-tether.io/scratch-ttl=1h']);
  t.match(stderr, 'the pods have not been listed yet');

  t.equal(await cluster.get('Lease', 'kube-tether', { namespace: 'kube-tether' }), undefined);
  letPodsBeListed();
  await t.resolves(gone(ns, 'ReplicaSet', 'web'), 'it leads once it has them');
});

await t.test('deletes that are due together share their reads, and the brake adds no request', async (t) => {
  const command = async (...words) => t.equal((await tether([...words, '-n', wave.name], cluster.env)).code, 0);
  await command('pause');
  const annotations = ours({ ttl: '2s' });
  await inBatches(WAVE, (index) =>
    wave.create(pod(`pod-${index}`, { annotations, podSpec: { schedulerName: 'nobody' } })),
  );
  const held = async () => (await service.metrics()).sum('kube_tether_held_actions', { by: 'pause' });
  await waitFor('all to be due', async () => (await held()) === WAVE);
  proxy.requests.length = 0;
  await command('resume', '--yes');
  await waitFor('all to go', async () => (await wave.list('Pod')).length === 0, { interval: 250 });

  const sent = (resource) => proxy.requests.filter((each) => each.resource === resource && !each.watch);
  const deletes = sent('pods').filter(({ method }) => method === 'DELETE');
  t.equal(deletes.filter(({ body }) => JSON.parse(body).preconditions.resourceVersion).length, WAVE);
  const counts = {
    'reads of the namespace': sent('namespaces').length,
    'reads of the pause': sent('configmaps').length,
  };
  t.same(
    sent('leases').filter(({ name }) => name !== 'kube-tether'),
    [],
    'the brake keeps no ledger',
  );
  for (const [what, count] of Object.entries(counts)) t.ok(count > 0 && count < WAVE / 2, `${count} ${what}`);
});
