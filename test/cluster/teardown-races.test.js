import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { cronJob, deployment, job, ownerReference, pod } from '../support/builders.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { foreignWebhook, recordDeletions, startCluster, startService, waitFor } from '../support/index.js';
import { plantBug } from '../support/planted-bugs.js';
import { eventOn, gone, once } from '../support/outcomes.js';
import { sized } from '../support/size.js';
import { FAST_CONTROLLERS, isTerminating, pinOnePod, runningTree } from '../support/trees.js';

const HOLD_MS = 2000;
const SCALE_UPS = sized(24, 100);
const PODS = [{ resources: ['pods'] }];

const controllerManagerFlags = [...FAST_CONTROLLERS, '--concurrent-replicaset-syncs=30'];
const cluster = await startCluster(t, { controllerManagerFlags });
const service = await startService(t, cluster);
const proxy = await startFaultProxy(t, cluster, { kubeconfig: service.kubeconfig });
const enforced = () => cluster.namespace({ mode: 'enforce' });
const names = (count) => Array.from({ length: count }, (_, index) => `web-${index}`);

/** Gives the pods that outlived their Deployment. */
async function deleteWhileCreatesAreHeld(t, policies, mutates) {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const handler = () => sleep(HOLD_MS);
  const holder = await foreignWebhook(t, cluster, { namespace: ns, rules: PODS, handler, mutates });
  const heldFor = (name) => holder.requests.filter(({ object }) => object.metadata.labels.app === name);
  // A new leader waits out --settle before its first release, which would hide a missing wait for creates.
  await ns.create(deployment('first', { replicas: 0 }));
  await ns.remove('Deployment', 'first');
  await gone(ns, 'Deployment', 'first');

  const parents = await Promise.all(
    names(policies.length).map(async (name, index) => {
      const parent = await ns.create(deployment(name, { grace: 0 }));
      await waitFor('a create to be held', () => heldFor(name).length > 0, { interval: 10 });
      await ns.remove('Deployment', name, { propagationPolicy: policies[index] });
      return parent;
    }),
  );
  for (const parent of parents) await recorder.deleted(parent);
  // Begun after them and held as long, this create ends after every one that was in flight.
  await ns.create(pod('last', { labels: { app: 'last' } }));
  return recorder.outlived(parents);
}

/** A Job gives no sign of its creates, so only admission can stop one that outlasts --settle. Gives the refusal. */
async function createHeldUntilOwnerIsGone(t, mutates) {
  const ns = await enforced();
  const owner = await ns.create(job('batch', { spec: { suspend: true } }));
  async function handler() {
    await ns.remove('Job', 'batch', { propagationPolicy: 'Background' });
    await gone(ns, 'Job', 'batch');
  }
  await foreignWebhook(t, cluster, { namespace: ns, rules: PODS, handler, mutates });
  return ns.create(pod('held', { owner })).then(
    () => 'admitted',
    (error) => error.message,
  );
}

/** Gives the number of pods, of four, that were deleted. */
async function orphanUnseen(t) {
  const ns = await enforced();
  const parents = { Deployment: 'web', Job: 'batch' };
  for (const [kind, name] of Object.entries(parents)) await runningTree(ns, kind, name, { grace: 30 });
  await ourCacheHas(ns);
  const inNamespace = ({ object }) => object.metadata.namespace === ns.name;
  const lags = ['pods', 'replicasets'].map((resource) => proxy.holdEvents(resource, inNamespace));
  const showsOrphaning = ({ object }) => object.metadata.finalizers?.includes('orphan');
  const misses = ['deployments', 'jobs'].map((resource) => proxy.dropEvents(resource, showsOrphaning));
  t.teardown(() => misses.forEach((miss) => miss.remove()));

  for (const [kind, name] of Object.entries(parents)) await ns.remove(kind, name, { propagationPolicy: 'Orphan' });
  const tried = (resource) =>
    proxy.requests.filter(
      (each) => each.namespace === ns.name && each.resource === resource && each.method !== 'GET' && each.status,
    );
  await waitFor('us to act on the stale cache', () => tried('replicasets').length > 0 && tried('pods').length >= 2);
  t.ok(
    misses.every(({ events }) => events.length > 0),
    'the orphaning was missed',
  );
  for (const lag of lags) lag.release();
  for (const [kind, name] of Object.entries(parents)) await gone(ns, kind, name);
  return 4 - (await ns.list('Pod')).filter((each) => !isTerminating(each)).length;
}

// Each watch is in order, so once we have acted on a later object of a kind we have the earlier ones.
async function ourCacheHas(ns) {
  await runningTree(ns, 'Deployment', 'later', { replicas: 1, grace: 0 });
  await ns.remove('Deployment', 'later');
  await gone(ns, 'Deployment', 'later');
  proxy.requests.length = 0;
}

async function isPodForDyingParentAdmitted() {
  const ns = await enforced();
  const parent = await runningTree(ns, 'ReplicaSet', 'web', { grace: 30 });
  await ns.remove('ReplicaSet', 'web');
  await eventOn(ns, 'web', 'TearingDown');
  return ns.create(pod('late', { owner: parent })).then(
    () => true,
    (error) => !error.message.includes('is being deleted'),
  );
}

t.test(`none of ${SCALE_UPS} Deployments deleted during a scale-up is outlived`, async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const waiting = names(SCALE_UPS);
  const parents = [];
  async function work(propagationPolicy) {
    for (let name; (name = waiting.pop());) {
      const parent = await ns.create(deployment(name, { grace: 0 }));
      await waitFor('its first pod', () => recorder.podsOf(parent).length > 0, { interval: 50 });
      await ns.patch('Deployment', name, { spec: { replicas: 200 } });
      await waitFor('the scale-up to begin', () => recorder.podsOf(parent).length > 1, { interval: 5 });
      await ns.remove('Deployment', name, propagationPolicy && { propagationPolicy });
      parents.push(parent);
    }
  }
  await Promise.all(['Background', 'Foreground', undefined].map(work));
  t.same(await recorder.outlived(parents), []);
  t.equal(
    parents.filter((parent) => recorder.podsOf(parent).length < 200).length,
    SCALE_UPS,
    'each was still scaling up',
  );
});

t.test('none is outlived when another webhook holds pod creates', async (t) => {
  const policies = Array(4).fill(['Background', 'Foreground']).flat();
  const holders = { validating: undefined, 'mutating before ours': 'before', 'mutating after ours': 'after' };
  t.jobs = 5;
  for (const [name, mutates] of Object.entries(holders)) {
    t.test(name, async (t) => t.same(await deleteWhileCreatesAreHeld(t, policies, mutates), []));
  }
  for (const mutates of ['before', 'after']) {
    t.test(`mutating ${mutates} ours, until a Job has gone`, async (t) => {
      t.match(await createHeldUntilOwnerIsGone(t, mutates), /job\/batch no longer exists/);
    });
  }
});

t.test('a pod for a dying parent is denied', async (t) => t.equal(await isPodForDyingParentAdmitted(), false));

t.test("a controller's pod takes one call, unless that call's check does not stand", async (t) => {
  const ns = await enforced();
  const owner = await ns.create(cronJob('owner'));
  const vanished = { ...ownerReference(owner), name: 'vanished', uid: '00000000-0000-4000-8000-000000000000' };
  const patches = {
    reowned: [{ op: 'replace', path: '/metadata/ownerReferences', value: [vanished] }],
    mistyped: [{ op: 'add', path: '/metadata/annotations/kube-tether.io~1ttl', value: 'soon' }],
  };
  const handler = ({ name }) => patches[name];
  await foreignWebhook(t, cluster, { namespace: ns, rules: PODS, handler, mutates: 'after' });

  const counts = async () => {
    const { sum } = await service.metrics();
    return ['mutate', 'validate'].map((webhook) => sum('kube_tether_reviews_total', { webhook }));
  };
  async function callsFor(name, options) {
    const before = await counts();
    await ns.create(pod(name, { owner, ...options }), { dryRun: 'All' });
    return (await counts()).map((count, at) => count - before[at]);
  }
  const takes = (calls, name, options) =>
    t.resolves(
      // Other calls may be counted with them, and a busy machine can hold a create as a webhook would.
      waitFor(`${calls} calls`, async () => `${await callsFor(name, options)}` === `${calls}`, { timeout: 10_000 }),
      name,
    );
  await takes([1, 0], 'healthy');
  await takes([1, 0], 'ignored', { annotations: { 'kube-tether.io/ignore': 'true' } });
  await takes([1, 0], 'copied', { annotations: { 'kube-tether.io/admitted': 'long ago' } });
  await takes([1, 1], 'bare', { owner: undefined });
  await takes([1, 1], 'deployer', { labels: { 'openshift.io/deployer-pod-for.name': 'web-1' } });
  await t.rejects(ns.create(pod('reowned', { owner })), /cronjob\/vanished no longer exists/);
  await t.rejects(ns.create(pod('mistyped')), /"soon" is not valid/);
  await t.rejects(ns.create(pod('late', { ownerReferences: [vanished] })), /cronjob\/vanished no longer exists/);
});

t.test('orphaned pods stay, though our watches lag and we miss the orphaning', async (t) => {
  await service.restart({ kubeconfig: proxy.kubeconfig });
  t.equal(await orphanUnseen(t), 0);
});

t.test('a Deployment goes on the list of its last ReplicaSet, unless that shows more', async (t) => {
  const podLists = (ns) =>
    proxy.requests.filter((each) => each.list && each.namespace === ns.name && each.resource === 'pods');
  /** The list comes only once we know that the Deployment's controller has stopped. */
  async function tearDown(ns) {
    const unpin = await pinOnePod(ns, 'web');
    await ns.remove('Deployment', 'web');
    await once(ns, 'Deployment', 'web', ({ metadata, status }) => status.observedGeneration === metadata.generation);
    await ourCacheHas(await enforced());
    await unpin();
  }

  // On a busy machine a list may grow too old to serve twice.
  const takesOneList = async () => {
    const ns = await enforced();
    await runningTree(ns, 'Deployment', 'web', { grace: 0 });
    await tearDown(ns);
    await gone(ns, 'Deployment', 'web');
    return podLists(ns).length === 1;
  };
  await t.resolves(waitFor('a teardown that takes one list', takesOneList));

  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const parent = await runningTree(ns, 'Deployment', 'web', { grace: 0 });
  const miss = proxy.dropEvents('pods', ({ object }) => object.metadata.name === 'unseen');
  await ns.create(pod('unseen', { ownerReferences: [ownerReference(parent, {})], grace: 0 }));
  await tearDown(ns);
  await waitFor('a list of its own', async () => podLists(ns).length > 1 || !(await ns.get('Deployment', 'web')));
  t.ok(await ns.get('Deployment', 'web'), 'a pod that our watch has missed holds it');
  miss.remove();
  proxy.expireWatches('pods');
  t.same(await recorder.outlived([parent]), []);
});

t.test('without the preconditions, orphaned pods are lost', async (t) => {
  await service.restart({ kubeconfig: proxy.kubeconfig, main: plantBug(t, 'no-preconditions') });
  t.ok((await orphanUnseen(t)) > 0);
});

t.test('without the wait for creates, a held create outlives its Deployment', async (t) => {
  await service.restart({ main: plantBug(t, 'no-wait-for-creates') });
  t.ok((await deleteWhileCreatesAreHeld(t, Array(3).fill('Background'))).length > 0);
});

t.test('without the deleted-owner check, a pod for a dying parent gets in', async (t) => {
  await service.restart({ main: plantBug(t, 'no-owner-check') });
  t.equal(await isPodForDyingParentAdmitted(), true);
});
