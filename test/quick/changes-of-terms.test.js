import { APPROVALS_MAP, storedApproval } from '#dist/src/features/brake/approvals.js';
import { FINALIZER, NAME } from '#dist/src/model/names.js';
import { ours } from '../support/policy-cases.js';
import { refusal } from './support/memory-cluster.js';
import { scenario } from './support/scenario.js';

await scenario('a new brake holds all of ten while the watch of Namespaces lags', async (t, world) => {
  const { cluster, namespace, pods, edit, wait, left } = world;
  const ten = pods(10);
  await wait(100);
  const catchUp = cluster.lag('Namespace');
  edit(namespace, { brake: '3' });
  for (const pod of ten) edit(pod, { ttl: '110s' });
  await wait(300);
  t.equal(left(), 10);
  catchUp();
  edit(namespace, { brake: '10' });
  await wait(10);
  t.equal(left(), 0, 'and lets them go when it is raised');
});

// Seed 2201 of the soak.
await scenario('what is born in the same second as its Namespace, and seen first, is no change', async (t, world) => {
  const { cluster, put, wait, told } = world;
  const catchUp = cluster.lag('Namespace');
  put('Namespace', 'new', {
    labels: ours({ mode: 'enforce' }),
    annotations: ours({ 'default-ttl': '100s', brake: '0' }),
  });
  // The cache keeps what has our finalizer in any namespace.
  put('ReplicaSet', 'web', { namespace: 'new', finalizers: [FINALIZER] }, { spec: { replicas: 0 } });
  await wait(1);
  catchUp();
  await wait(200);
  t.same(told('Braked'), []);
  t.equal(told('TtlExpired').length, 1);
});

await scenario(
  'a mistake that is made one object at a time takes none',
  async (t, { pods, edit, wait, left }) => {
    const ten = pods(10);
    await wait(100);
    for (const [index, pod] of ten.entries()) {
      edit(pod, { ttl: `${101 + index}s` });
      await wait(1);
    }
    await wait(300);
    t.equal(left(), 10);
    for (const pod of ten.slice(3)) edit(pod, { ttl: null });
    await wait(10);
    t.equal(left(), 7, 'correcting it frees the rest');
  },
  { settings: { brake: '3' } },
);

await scenario('the brake outlasts a restart and the Lease, and so does an approval', async (t, world) => {
  const { cluster, namespace, pods, edit, wait, left, restart } = world;
  const all = pods(26);
  await wait(100);
  edit(namespace, { 'default-ttl': '500s' });
  await wait(10);
  await restart({ lastLeader: undefined });
  await wait(600);
  t.equal(left(), 26);

  edit(namespace, { 'default-ttl': '900s' });
  await wait(1);
  const deletes = all.map(({ metadata }) => ({ object: metadata, plan: { reason: 'TtlExpired' } }));
  const data = { mine: storedApproval(deletes, Date.now()) };
  const approvals = cluster.put({ kind: 'ConfigMap', metadata: { namespace: NAME, name: APPROVALS_MAP }, data });
  await wait(10);
  await restart({}, () => cluster.remove(approvals));
  await wait(100);
  t.equal(left(), 26, 'it is given before they are due');
  await wait(100);
  t.equal(left(), 0);
});

await scenario('new flags are a change of terms', async (t, { pods, wait, left, restart, told }) => {
  const all = pods(26);
  await wait(100);
  await restart({ flags: { 'default-ttl': '1s' } });
  await wait(300);
  t.same([left(), told('Braked').length], [all.length, all.length]);
});

await scenario(
  'so is an opt-in',
  async (t, { namespace, pods, edit, wait, left }) => {
    pods(26, { ttl: '10s' });
    await wait(100);
    edit(namespace, {}, { mode: 'enforce' });
    await wait(300);
    t.equal(left(), 26);
  },
  { mode: 'off' },
);

await scenario('an outage is none, for what was there or was made meanwhile', async (t, world) => {
  const { pods, wait, left, restart } = world;
  pods(30, { ttl: '100s' });
  await wait(10);
  await restart({}, () => (pods(30, { ttl: '100s' }), wait(500)));
  await wait(50);
  t.equal(left(), 30, 'only what it sees for the first time gets a notice');
  await wait(20);
  t.equal(left(), 0);
});

await scenario('a notice that cannot be written on the object deletes nothing', async (t, world) => {
  const { cluster, namespace, pods, edit, wait, left, told } = world;
  pods(1);
  await wait(100);
  const allow = cluster.on({ verb: 'patch', kind: 'Pod' }, { before: () => Promise.reject(refusal(403)) });
  edit(namespace, { 'default-ttl': '1s' });
  await wait(300);
  t.equal(left(), 1);
  t.match(told('WaitingToSee'), [{ message: 'its notice could not be written on it' }]);
  allow();
  await wait(600);
  t.equal(left(), 0);
});

await scenario(
  '1,000 pods in ten minutes live out their lifetimes, unbraked and for one write each',
  async (t, { cluster, pods, wait, left, told }) => {
    for (let round = 0; round < 200; round++) {
      pods(2, { ttl: '2m' });
      pods(3);
      await wait(3);
    }
    t.ok(left() > 300 && left() <= 400, `${left()} are within their time`);
    await wait(301);
    t.same([left(), told('Braked').length], [0, 0]);
    t.equal(cluster.requests.filter(({ verb, kind }) => verb === 'patch' && kind === 'Pod').length, 1000);
  },
  { settings: { 'default-ttl': '4m', brake: '0' }, clusterBrake: 0 },
);

await scenario(
  'what was spared until its user expired has a notice, and is turnover that no brake counts',
  async (t, { cluster, put, wait, told }) => {
    for (const name of ['a', 'b', 'c', 'd']) {
      const spec = { containers: [], volumes: [{ secret: { secretName: name } }] };
      const creates = [
        () => put('Secret', name, { namespace: 'team' }),
        () => put('Pod', name, { namespace: 'team' }, { spec, status: { phase: 'Running' } }),
      ];
      for (const create of name < 'c' ? creates : creates.reverse()) await wait(create() && 1);
    }
    await wait(330);
    t.same([cluster.all('Pod').length, cluster.all('Secret').length], [0, 4]);
    await wait(60);
    t.same([cluster.all('Secret'), told('Braked')], [[], []]);
  },
  { settings: { brake: '0', 'default-ttl': '300s, secrets=200s' }, lifetimeKinds: ['secrets'] },
);
