import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CERTIFICATE_SECRET, MARKS, NAME } from '#dist/src/model/names.js';
import { LIMITS } from '#dist/webhooks/limits.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { pod, recordDeletions, startCluster, startService, UNREACHABLE_IMAGE, waitFor } from '../support/index.js';
import { headOf, reviewClient } from '../support/review-client.js';
import { serviceKubeconfig } from '../support/service-account.js';
import { eventOn, gone, takenNoteOf } from '../support/outcomes.js';
import { FAST_CONTROLLERS, isTerminating, runningTree } from '../support/trees.js';

const MINUTE = 60_000;
const EMPTY_REVIEW = `${headOf('/mutate', 2)}{}`;
const BACKGROUND = { propagationPolicy: 'Background' };

async function start(t) {
  const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
  const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
  const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig });

  /** A running Deployment in a namespace of its own. */
  async function deployed(t) {
    const ns = await cluster.namespace({ mode: 'enforce' });
    const deletions = await recordDeletions(t, ns);
    const web = await runningTree(ns, 'Deployment', 'web', { replicas: 3 });
    const goesInOrder = async (options) => t.same(await deletions.outlived(web, options), [], 'its pods went first');
    return { ns, web, remove: () => ns.remove('Deployment', 'web', BACKGROUND), goesInOrder };
  }
  return { cluster, proxy, service, deployed };
}

const setting = (key, value) => ({ annotations: { [`kube-tether.io/${key}`]: value } });
const stuck = (name, timeout) => pod(name, { image: UNREACHABLE_IMAGE, ...setting('pending-timeout', timeout) });

// The first group only waits, for two minutes, so it has a cluster of its own beside the second.
t.setTimeout(600_000);
t.jobs = 2;

t.test('in silence', async (t) => {
  const { cluster, proxy, service, deployed } = await start(t);
  const { open } = await reviewClient(t, cluster, service);
  const [used, unused, usedLate, slowLate] = [await open(), await open(), await open(), await open()];
  used.write(EMPTY_REVIEW);
  const idleSince = performance.now();
  for (const socket of [used, unused]) void socket.ended.then(() => (socket.idleFor = performance.now() - idleSince));

  // First: a request that meets the silence below has the watches reopened, up to 20 s later.
  await t.test('an idle cluster costs no request but watches and the Lease', async (t) => {
    const ns = await cluster.namespace({ mode: 'enforce' });
    await runningTree(ns, 'Deployment', 'idle');
    await ns.create(pod('later', setting('ttl', '9d')));
    await takenNoteOf(ns, 'Pod', 'later');
    proxy.requests.length = 0;
    const isRenewal = ({ method, resource, name }) => method === 'PATCH' && resource === 'leases' && name === NAME;
    await waitFor('twelve renewals of the Lease', () => proxy.requests.filter(isRenewal).length >= 12);
    const others = proxy.requests.filter((request) => !request.watch && !isRenewal(request));
    t.same(
      others.map(({ method, path }) => `${method} ${path}`),
      [],
    );
  });

  await t.test('a teardown finishes within 120 s of the connections going silent', async (t) => {
    const { remove, goesInOrder } = await deployed(t);
    proxy.silenceConnections();
    await remove();
    await goesInOrder({ timeout: 120_000 });
  });

  await t.test("the time for a request counts from its first byte, also if it is the connection's first", async (t) => {
    t.ok(performance.now() - idleSince > 2 * LIMITS.slowMs, 'the connections are older than that time');
    usedLate.write(EMPTY_REVIEW);
    t.match(await waitFor('an answer', () => usedLate.received), /^HTTP\/1.1 400/);
    t.equal(slowLate.received, '');
    slowLate.write('POST /mutate HTTP/1.1\r\n');
    await slowLate.ended;
    t.match(slowLate.received, /^HTTP\/1.1 408/);
  });

  await t.test(
    'an idle connection outlasts the 90 s for which the API server keeps it, and is then closed',
    async (t) => {
      await waitFor('the idle connections to be closed', () => used.idleFor && unused.idleFor, { timeout: 150_000 });
      t.ok(used.idleFor > 90_000, 'one that has had a request');
      t.ok(unused.idleFor > 90_000, 'one that has had none');
    },
  );

  await t.test('a stop closes an unused connection without waiting for it, and finishes a request', async (t) => {
    const [spare, inFlight] = [await open(), await open()];
    inFlight.write(headOf('/mutate', 2).replace('\r\n', '\r\nexpect: 100-continue\r\n'));
    await once(inFlight, 'data');
    const stopped = service.stop();
    await spare.ended;
    inFlight.write('{}');
    await inFlight.ended;
    t.match(inFlight.received, /HTTP\/1.1 400/);
    t.match(await stopped, { code: 0 });
  });
});

t.test('under faults', async (t) => {
  const { cluster, proxy, service, deployed } = await start(t);

  await t.test('a teardown finishes within 30 s of a reset in its midst', async (t) => {
    const { ns, remove, goesInOrder } = await deployed(t);
    const podDelete = { method: 'DELETE', resource: 'pods', namespace: ns.name };
    const reset = proxy.on(podDelete, faults.after(proxy.resetConnections), { times: 1 });
    await remove();
    await goesInOrder({ timeout: 30_000 });
    t.equal(reset.hits.length, 1);
  });

  await t.test('after a compacted watch, what was missed is made up for and nothing stale is acted on', async (t) => {
    const { ns, remove, goesInOrder } = await deployed(t);
    await ns.create(pod('reborn', setting('ttl', '1h')));
    await eventOn(ns, 'reborn', 'TtlSet');
    const drops = ['pods', 'deployments'].map((resource) => proxy.dropEvents(resource));
    await ns.remove('Pod', 'reborn', { gracePeriodSeconds: 0 });
    await ns.create(pod('reborn'));
    await remove();
    await waitFor('events to be missed', () => drops.every(({ events }) => events.length > 0));
    for (const drop of drops) drop.remove();
    proxy.expireWatches();
    await goesInOrder();
    t.notOk(isTerminating(await ns.get('Pod', 'reborn')));
    const cachedPods = async () => (await service.metrics()).sum('kube_tether_cached_objects', { resource: 'pods' });
    await waitFor('the cache to hold the one pod that is left', async () => (await cachedPods()) === 1);
  });

  await t.test('the same process carries a teardown through a restart of the API server', async (t) => {
    const { pid } = service;
    const { ns, web, remove } = await deployed(t);
    await ns.create(stuck('patient', '1h'));
    const deletes = proxy.on({ method: 'DELETE', resource: 'pods' }, faults.status(503));
    await remove();
    await waitFor('a pod delete to fail', () => deletes.hits.length > 0);
    await cluster.restartApiServer();
    const deletions = await recordDeletions(t, ns);
    deletes.remove();
    t.same(await deletions.outlived(web, { timeout: 90_000 }), []);
    t.equal(deletions.podsOf(web).length, 3, 'all three pods were watched going');
    t.match(await ns.get('Pod', 'patient'), { spec: { activeDeadlineSeconds: undefined } });
    t.same([service.pid, service.stderr], [pid, '']);
  });

  await t.test('a crash after any write of a teardown, a fail or a force-delete loses nothing', async (t) => {
    const args = ['--node-quarantine', '1s'];
    async function crashAfter(match, begin) {
      let killed;
      // One that met a conflict has written nothing.
      const crash = faults.after(({ status }) => status < 300 && (killed ??= service.kill()));
      const rule = proxy.on(match, crash);
      await begin();
      await waitFor(`a write to ${match.resource}`, () => killed);
      rule.remove();
    }
    const { ns, remove, goesInOrder } = await deployed(t);
    const write = (method, resource, more) => ({ method, resource, namespace: ns.name, ...more });
    // The next crash may come before the service is ready.
    const restart = () => service.restart({ args }).catch((error) => t.match(error.message, 'SIGKILL'));

    await crashAfter(write('PATCH', 'replicasets'), remove);
    await crashAfter(write('DELETE', 'replicasets'), restart);
    await crashAfter(write('DELETE', 'pods'), restart);
    await crashAfter(write('PATCH', 'replicasets'), restart);
    await restart();
    await goesInOrder();

    await crashAfter(write('PATCH', 'pods', { subresource: 'status' }), () => ns.create(stuck('stuck', '1s')));
    t.match(await ns.get('Pod', 'stuck'), { spec: { activeDeadlineSeconds: undefined } }, 'half failed');
    await ns.create(pod('ghost', { podSpec: { nodeName: 'no-such-node' } }));
    await crashAfter(write('PATCH', 'pods', { name: 'ghost', subresource: 'status' }), restart);
    t.match(await ns.get('Pod', 'ghost'), { status: { phase: 'Failed' } }, 'half removed');
    await restart();
    await waitFor('the stuck pod to fail', async () => (await ns.get('Pod', 'stuck')).status.phase === 'Failed');
    await waitFor('the ghost to be deleted by us', () =>
      proxy.requests.some(({ method, name, status }) => method === 'DELETE' && name === 'ghost' && status === 200),
    );
  });

  for (const minutes of [10, -10]) {
    await t.test(`with its clock off by ${minutes} minutes, it acts neither early nor late`, async (t) => {
      const ns = await cluster.namespace({ mode: 'enforce' });
      await service.stop();
      // So that the certificate, too, is issued by the wrong clock.
      await cluster.remove('Secret', CERTIFICATE_SECRET, { namespace: NAME });
      const NODE_OPTIONS = `--import=${import.meta.resolve('../support/shifted-clock.js')}`;
      await service.restart({ env: { NODE_OPTIONS, CLOCK_SHIFT_MS: String(minutes * MINUTE) } });
      const minutesFromNow = (time) => Math.round((Date.parse(time) - Date.now()) / MINUTE);
      t.equal(minutesFromNow(service.logs.at(-1).time), minutes, 'the clock is off');

      await ns.create(pod('kept', setting('ttl', '5m')));
      const { metadata } = await ns.create(stuck('waiting', '5m'));
      t.equal(minutesFromNow(metadata.annotations[MARKS.pendingDeadline]), 5);
      const control = await ns.create(pod('control', setting('ttl', '3s')));
      await gone(ns, 'Pod', 'control');

      const acts = proxy.requests.filter(
        ({ namespace, method, subresource }) => namespace === ns.name && (method === 'DELETE' || subresource),
      );
      t.same([...new Set(acts.map(({ name }) => name))], ['control']);
      t.ok(acts[0].answeredAt >= Date.parse(control.metadata.creationTimestamp) + 3000);
    });
  }

  await t.test('a replaced token file is taken up once the old token is refused', async (t) => {
    const tokenFile = join(t.testdir(), 'token');
    const secret = await cluster.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace: NAME, name: 'life' },
    });
    async function writeToken(boundObjectRef) {
      const path = `/api/v1/namespaces/${NAME}/serviceaccounts/${NAME}/token`;
      const { status } = await cluster.client.call('POST', path, { spec: { boundObjectRef } });
      writeFileSync(tokenFile, `${status.token}\n`);
      return status.token;
    }
    await writeToken({ apiVersion: 'v1', kind: 'Secret', name: 'life', uid: secret.metadata.uid });
    const config = JSON.parse(readFileSync(proxy.kubeconfig, 'utf8'));
    config.users[0].user = { tokenFile };
    writeFileSync(`${tokenFile}.kubeconfig`, JSON.stringify(config));
    await service.restart({ kubeconfig: `${tokenFile}.kubeconfig` });

    proxy.requests.length = 0;
    const fresh = await writeToken();
    await cluster.remove('Secret', 'life', { namespace: NAME });
    const { remove, goesInOrder } = await deployed(t);
    await waitFor('the old token to be refused', () => proxy.requests.some(({ status }) => status === 401));
    proxy.resetConnections();
    await remove();
    await goesInOrder();
    t.equal(proxy.requests.at(-1).headers.authorization, `Bearer ${fresh}`);
  });
});
