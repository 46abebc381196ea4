import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { LABELS } from '#dist/src/model/names.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { deploymentConfig, pod, replicaSet, replicationController, statefulSet } from '../support/builders.js';
import { foreignWebhook, recordDeletions, startCluster, startService, waitFor } from '../support/index.js';
import { matches } from '../support/proxied-request.js';
import { serviceKubeconfig } from '../support/service-account.js';
import { eventOn, gone, takenNoteOf, watchCaughtUp } from '../support/outcomes.js';
import { FAST_CONTROLLERS, isHeld, runningPods, runningTree } from '../support/trees.js';

t.setTimeout(600_000);
const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS, deploymentConfigs: true });
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig });

const TTL = { annotations: { 'kube-tether.io/ttl': '1s' } };
const optIn = (ns) => cluster.patch('Namespace', ns.name, { metadata: { labels: { [LABELS.mode]: 'enforce' } } });
const within = (ns) => (event) => event.object.metadata.namespace === ns.name;
const stamped = (ns, kind, name) => waitFor(`${name} to be stamped`, async () => isHeld(await ns.get(kind, name)));

async function running(t, kind = 'Deployment', replicas = 2) {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const deletions = await recordDeletions(t, ns);
  const web = await runningTree(ns, kind, 'web', { replicas });
  const goesInOrder = async () => t.same(await deletions.outlived(web), [], 'its pods went first');
  return { ns, namespace: ns.name, remove: () => ns.remove(kind, 'web'), goesInOrder };
}

/** The fault for the first try of each write, so that every step of a teardown meets it once. */
function onEachWrite(namespace, fault) {
  const tried = new Set();
  const isFirst = ({ method, path }) => !tried.has(method + path) && tried.add(method + path);
  return proxy.on((each) => each.namespace === namespace && /PATCH|DELETE/.test(each.method) && isFirst(each), fault);
}

await t.test("admitting a healthy controller's pod makes no API call", async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.create(replicaSet('web', { replicas: 0, annotations: { 'kube-tether.io/ttl': '9d' } }));
  // That shows that the cache holds the ReplicaSet.
  await takenNoteOf(ns, 'ReplicaSet', 'web');
  proxy.requests.length = 0;
  await ns.patch('ReplicaSet', 'web', { spec: { replicas: 20 } });
  const pods = await runningPods(ns, 'web', 20);
  t.ok(
    pods.some(({ metadata }) => metadata.annotations?.['kube-tether.io/pending-deadline']),
    'they were reviewed',
  );
  t.same(
    proxy.requests
      .filter(({ watch, resource }) => !watch && !/leases|webhookconfigurations/.test(resource))
      .map(({ path }) => path),
    [],
  );
});

await t.test('a 429 is obeyed for as long as its Retry-After says', async (t) => {
  const { namespace, remove, goesInOrder } = await running(t, 'ReplicaSet', 1);
  proxy.on({ method: 'DELETE', namespace }, faults.status(429, { retryAfter: 3 }), { times: 1 });
  await remove();
  await goesInOrder();
  const [first, second] = proxy.requests.filter((each) => each.method === 'DELETE' && each.namespace === namespace);
  t.ok(second.at - first.at >= 3000, `it waited ${Math.round(second.at - first.at)} ms`);
});

t.jobs = 16;
const FAULTS = {
  'loses its answer': faults.loseAnswer(),
  'is reset': faults.reset(),
  'gets a 409 though nothing has changed': faults.status(409),
  'gets a 410': faults.status(410),
  'gets a 500': faults.status(500),
  'gets a 404 from a proxy': faults.status(404),
};
const sideBySide = Object.entries(FAULTS).map(([words, fault]) =>
  t.test(`a teardown and a ttl finish when each write ${words}`, async (t) => {
    const { ns, namespace, remove, goesInOrder } = await running(t);
    const { hits } = onEachWrite(namespace, fault);
    await Promise.all([remove(), ns.create(pod('brief', TTL))]);
    await Promise.all([goesInOrder(), gone(ns, 'Pod', 'brief')]);
    t.ok(hits.length >= 6, `${hits.length} writes met the fault`);
  }),
);

const REFUSERS = {
  async 'another webhook'(t, ns) {
    const rules = [{ resources: ['replicasets'], operations: ['UPDATE'] }];
    const handler = ({ oldObject }) => (oldObject.metadata.deletionTimestamp ? 'frozen' : undefined);
    const { remove } = await foreignWebhook(t, cluster, { rules, namespace: ns, handler });
    return { name: 'review.foreign.example', remove };
  },
  'a webhook that says 409'(t, ns) {
    const message = 'admission webhook "freeze.example" denied the request: frozen';
    const rule = proxy.on({ method: 'PATCH', namespace: ns.name }, faults.status(409, { message }));
    return { name: 'freeze.example', remove: rule.remove };
  },
};
for (const [words, refuse] of Object.entries(REFUSERS)) {
  const test = t.test(`a release that ${words} refuses is named in an Event, and retried at leisure`, async (t) => {
    const { ns, namespace, remove, goesInOrder } = await running(t, 'ReplicaSet');
    // The first Event of this kind is lost, too.
    proxy.on({ namespace, resource: 'events', body: /ReleaseRefused/ }, faults.status(500), { times: 1 });
    const refuser = await refuse(t, ns);
    await remove();
    await eventOn(ns, 'web', 'ReleaseRefused', new RegExp(refuser.name));

    const tries = () => proxy.requests.filter((each) => each.namespace === namespace && each.method === 'PATCH');
    await waitFor('two tries to be two seconds apart', () => tries().at(-1).at - tries().at(-2).at > 2000);
    t.ok(tries().length < 15, `after ${tries().length} tries`);
    await refuser.remove();
    await goesInOrder();
  });
  sideBySide.push(test);
}

sideBySide.push(
  t.test('a namespace that opts in later has its objects cached, also while a watch lags', async (t) => {
    const ns = await cluster.namespace();
    await ns.create(replicaSet('old', { replicas: 0 }));
    await ns.create(pod('brief', TTL));
    const lag = proxy.holdEvents('replicasets', within(ns));
    await ns.create(replicaSet('unseen', { replicas: 0 }));
    await waitFor('the watch to lag', () => lag.events.size > 0);
    await optIn(ns);
    await gone(ns, 'Pod', 'brief');
    lag.release();
    await Promise.all([stamped(ns, 'ReplicaSet', 'old'), stamped(ns, 'ReplicaSet', 'unseen')]);
    t.pass('both ReplicaSets are stamped and the pod is collected');
  }),

  t.test('a kind that cannot be listed holds up no other kind of a namespace that opts in', async (t) => {
    const ns = await cluster.namespace();
    await Promise.all([ns.create(pod('brief', TTL)), ns.create(replicaSet('web', { replicas: 0 }))]);
    const broken = proxy.on({ list: true, namespace: ns.name, resource: 'pods' }, faults.status(500));
    await waitFor('the pod to run', async () => (await ns.get('Pod', 'brief')).status.phase === 'Running');
    await watchCaughtUp(cluster, pod);
    await optIn(ns);
    await stamped(ns, 'ReplicaSet', 'web');
    await waitFor('the list of pods to be tried again', () => broken.hits.length > 1);
    t.ok(await ns.get('Pod', 'brief'));
    broken.remove();
    await gone(ns, 'Pod', 'brief');
  }),

  t.test('a stored object that makes no sense stops no watch', async (t) => {
    const ns = await cluster.namespace({ mode: 'enforce' });
    await ns.create(deploymentConfig('odd'));
    const status = { conditions: [null, 7], observedGeneration: { valueOf: 1, toString: 1 } };
    await ns.patch('DeploymentConfig', 'odd', { status }, { subresource: 'status' });
    await ns.create(deploymentConfig('next', { annotations: { 'kube-tether.io/ttl': '1h' } }));
    t.ok(await eventOn(ns, 'next', 'TtlSet'));
  }),
);
await Promise.all(sideBySide);
t.jobs = 1;

await t.test('an opt-in whose list crosses a relist keeps nothing that has gone', async (t) => {
  const ns = await cluster.namespace();
  const cached = async () => (await service.metrics()).sum('kube_tether_cached_objects', { resource: 'statefulsets' });
  // The watch must bring no news of 'goes': a late status would have it cached and held, and not deleted.
  const unheard = proxy.dropEvents('statefulsets', ({ object }) => object.metadata.name === 'goes');
  for (const name of ['stays', 'goes']) await ns.create(statefulSet(name, { replicas: 0 }));
  await watchCaughtUp(cluster, statefulSet);
  const others = await cached();

  const relists = () => proxy.requests.filter((each) => each.watch && each.resource === 'statefulsets').length;
  async function deleteUnseen() {
    await ns.remove('StatefulSet', 'goes');
    await waitFor('the deletion to be missed', () => unheard.events.some(({ type }) => type === 'DELETED'));
    const before = relists();
    proxy.expireWatches('statefulsets');
    await waitFor('the relist', () => relists() > before);
  }
  const list = { list: true, namespace: ns.name, resource: 'statefulsets' };
  proxy.on(list, faults.after(deleteUnseen), { times: 1 });
  await optIn(ns);
  await stamped(ns, 'StatefulSet', 'stays');
  await waitFor('the list to be made anew', () => proxy.requests.filter((each) => matches(list, each)).length > 1);
  t.equal((await cached()) - others, 1);
});

await t.test('an event that was overtaken, and then lost in a reset, is made up for by a relist', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  // So that the watch, and no list of this namespace, is all that can bring the object.
  await watchCaughtUp(cluster, replicationController);
  const lag = proxy.holdEvents('replicationcontrollers', within(ns));
  await ns.create(replicationController('late', { replicas: 0, annotations: { 'kube-tether.io/ttl': '1h' } }));
  await watchCaughtUp(cluster, replicationController);
  lag.release();
  proxy.cutWatches('replicationcontrollers');
  t.ok(await eventOn(ns, 'late', 'TtlSet'));
});

await t.test('a watch resumes after a reset, and relists after an error in its stream', async (t) => {
  async function nextAfter(breakIt) {
    await waitFor('the watch to be broken', () => breakIt() > 0);
    proxy.requests.length = 0;
    // A list of one object only asks how far the store has come.
    const next = await waitFor('the next request', () =>
      proxy.requests.find(({ resource, query }) => resource === 'cronjobs' && query.limit !== '1'),
    );
    return next.watch ? 'watch' : 'list';
  }
  t.equal(await nextAfter(() => proxy.cutWatches('cronjobs')), 'watch');
  await waitFor('the new watch', () =>
    proxy.requests.some(({ resource, status }) => resource === 'cronjobs' && status),
  );
  t.equal(await nextAfter(() => proxy.expireWatches('cronjobs', { code: 500, reason: 'InternalError' })), 'list');
});

await t.test('a slow claim is taken for as long as --review-timeout leaves time, and no longer', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const exclusive = (name) => pod(name, { labels: { [LABELS.exclusive]: name } });
  const isClaim = { resource: 'leases', name: /^claim-/, method: 'GET' };
  const isRivals = { resource: 'pods', namespace: ns.name, list: true };
  function slow(match, ms) {
    const delay = faults.hold(() => sleep(ms));
    return proxy.on(match, delay);
  }

  const long = slow(isRivals, 2600);
  await t.resolves(ns.create(exclusive('patient')), 'within 10 s');
  long.remove();

  await service.restart({ args: ['--review-timeout=2s'] });
  t.teardown(() => service.restart());
  // Each read comes in time; the two together do not.
  for (const match of [isClaim, isRivals]) t.teardown(slow(match, 800).remove);
  // On an overloaded machine the API server may give up before the review has arrived.
  const outcome = await waitFor('the review to end', async () => {
    if (await ns.create(exclusive('late')).catch(() => false)) return 'admitted';
    return service.logs.find(({ object }) => object === 'pod/late')?.msg;
  });
  t.equal(outcome, 'a rule failed');
  const holders = (await cluster.in('kube-tether').list('Lease')).map(({ spec }) => spec.holderIdentity);
  t.same(
    holders.filter((holder) => holder?.startsWith(`${ns.name}/`)),
    [`${ns.name}/patient`],
  );
});

await t.test('a limit on the rate of Events holds up no teardown', async (t) => {
  const { ns, remove, goesInOrder } = await running(t);
  const limit = proxy.on({ resource: 'events' }, faults.status(429, { retryAfter: 600 }));
  await ns.create(pod('noisy', { annotations: { 'kube-tether.io/ttl': '1h' } }));
  await waitFor('an Event to be refused', () => limit.hits.length > 0);
  await remove();
  await waitFor('the teardown', async () => !(await ns.get('Deployment', 'web')), { timeout: 45_000 });
  await goesInOrder();
});
