import { once } from 'node:events';
import { get } from 'node:https';
import t from 'tap';
import { FINALIZER, NAME } from '#dist/src/model/names.js';
import { CONFIGURATION_KINDS } from '#dist/webhooks/configurations.js';
import { underCreates } from '../support/create-stream.js';
import { deployment, recordDeletions, startCluster, waitFor } from '../support/index.js';
import { page } from '../support/manual.js';
import { isLeading, startReplicas } from '../support/replicas.js';

t.setTimeout(600_000);
const cluster = await startCluster(t, { audit: true });
const replicas = await startReplicas(t, cluster, ['--shutdown-delay', '4s']);
const own = cluster.in(NAME);
const ns = await cluster.namespace({ mode: 'enforce' });
const deletions = await recordDeletions(t, ns);

const logged = (service, from, text) => service.logs.slice(from).filter(({ msg }) => msg.includes(text));
const holder = async () => (await own.get('Lease', NAME))?.spec.holderIdentity ?? '';

async function running(name, options) {
  const parent = await ns.create(deployment(name, { replicas: 3, ...options }));
  await waitFor(`${name} to run`, async () => (await ns.get('Deployment', name)).status.readyReplicas === 3);
  return parent;
}

async function rejoin(service) {
  await service.restart();
  replicas.endpoints.add(service.port);
}

await t.test('every replica answers reviews, and only the leader acts', async (t) => {
  const [leader, follower] = await replicas.roles();
  t.match(await own.get('Lease', NAME), { spec: { holderIdentity: `_${leader.port}`, leaseDurationSeconds: 15 } });

  replicas.endpoints.delete(leader.port);
  replicas.dropConnections();
  await waitFor('the API server to call the follower', async () => {
    return (await ns.create(deployment('probe'), { dryRun: 'All' })).metadata.finalizers;
  });
  const web = await running('web');
  replicas.endpoints.add(leader.port);
  t.same(web.metadata.finalizers, [FINALIZER]);

  await ns.remove('Deployment', 'web');
  t.same(await deletions.outlived(web), []);
  t.ok((await leader.metrics()).sum('kube_tether_actions_total', { result: 'done' }) >= 4);
  t.equal((await follower.metrics()).sum('kube_tether_actions_total'), 0);
});

await t.test('SIGTERM hands over at once and drains, so that no create goes unstamped', async (t) => {
  const [leader, follower] = await replicas.roles();
  // So that the API server's open connections all lead to the replica that stops.
  replicas.endpoints.delete(follower.port);
  replicas.dropConnections();
  await waitFor('the API server to call the leader', async () => {
    return (await ns.create(deployment('probe'), { dryRun: 'All' })).metadata.finalizers;
  });
  replicas.endpoints.add(follower.port);

  const stream = await underCreates(ns, async () => {
    const stopped = leader.stop();
    await waitFor('it to be unready', async () => (await leader.probe('/readyz')).status === 503);
    replicas.endpoints.delete(leader.port);
    const [response] = await once(get(leader.url, { rejectUnauthorized: false }), 'response');
    t.equal(response.resume().headers.connection, 'close', 'it still answers, and sends its callers away');
    t.same(await stopped, { code: 0, signal: null });
    await waitFor('the other to lead', () => isLeading(follower));
  });
  t.match(stream, { created: /^[1-9]/, unstamped: 0 });
  const freed = cluster.auditEvents().filter(({ requestObject }) => requestObject?.spec?.holderIdentity === '');
  t.match(freed, [{ responseStatus: { code: 200 } }], 'the Lease was freed, not left to expire');
  await rejoin(leader);
});

await t.test('killing the leader in mid-teardown keeps the order', async (t) => {
  const [leader, follower] = await replicas.roles();
  const hold = 'example.com/hold';
  const parent = await running('killed');
  const [held] = await ns.list('Pod', { labelSelector: 'app=killed' });
  await ns.patch('Pod', held.metadata.name, { metadata: { finalizers: [hold] } });

  await ns.remove('Deployment', 'killed');
  await waitFor('the teardown', async () => (await ns.get('Pod', held.metadata.name)).metadata.deletionTimestamp);
  replicas.endpoints.delete(leader.port);
  await leader.kill();

  await waitFor('the other to take up the wait', async () => {
    return (await follower.metrics()).sum('kube_tether_waiting_parents') > 0;
  });
  t.ok(await ns.get('Deployment', 'killed'), 'the new leader holds it for the last pod');
  await ns.patch('Pod', held.metadata.name, { metadata: { finalizers: null } });
  t.same(await deletions.outlived(parent), []);
  await rejoin(leader);
});

await t.test('a leader that was frozen past its Lease does nothing when it wakes', async (t) => {
  const [leader, follower] = await replicas.roles();
  const parent = await running('frozen');
  const attempts = async () => (await leader.metrics()).sum('kube_tether_actions_total', { result: 'done' });
  const [before, from] = [await attempts(), leader.logs.length];

  replicas.endpoints.delete(leader.port);
  process.kill(leader.pid, 'SIGSTOP');
  replicas.dropConnections();
  await ns.remove('Deployment', 'frozen');
  await waitFor('the other to lead', () => isLeading(follower));
  process.kill(leader.pid, 'SIGCONT');
  replicas.endpoints.add(leader.port);

  t.same(await deletions.outlived(parent), []);
  t.equal(await attempts(), before);
  t.same(
    logged(leader, from, 'leading').map(({ msg }) => msg),
    ['no longer leading'],
  );
  t.match(await holder(), `_${follower.port}`);
  t.notMatch((await leader.metrics()).text, /watch_up.*webhookconfigurations/, 'nor does it report on those watches');
});

await t.test('a deleted Lease is made again by its holder', async (t) => {
  const [leader, follower] = await replicas.roles();
  const from = follower.logs.length;
  await own.remove('Lease', NAME);
  t.match(await waitFor('a new Lease', holder), `_${leader.port}`);
  t.same(logged(follower, from, 'leading'), []);
});

for (const kind of CONFIGURATION_KINDS) {
  await t.test(`the ${kind} is repaired`, async (t) => {
    const { webhooks } = await cluster.get(kind, NAME);
    const repaired = (isDone) =>
      waitFor('the repair', async () => {
        const stored = await cluster.get(kind, NAME);
        return stored && isDone(stored.webhooks) && stored.webhooks;
      });

    const theirs = { key: 'control-plane', operator: 'DoesNotExist' };
    await cluster.patch(kind, NAME, [
      { op: 'add', path: '/webhooks/0/namespaceSelector/matchExpressions/-', value: theirs },
      { op: 'replace', path: '/webhooks/0/namespaceSelector/matchExpressions/0/values', value: ['off'] },
      { op: 'replace', path: '/webhooks/0/failurePolicy', value: 'Fail' },
      { op: 'remove', path: '/webhooks/1' },
    ]);
    const expected = structuredClone(webhooks);
    expected[0].namespaceSelector.matchExpressions.push(theirs);
    t.same(await repaired((stored) => stored.length === webhooks.length), expected, "keeping another's term");

    await cluster.remove(kind, NAME);
    t.same(await repaired(() => true), webhooks, 'after a delete');
  });
}

await t.test('a restart and a hand-over write nothing but the Lease when nothing differs', async (t) => {
  const [leader, follower] = await replicas.roles();
  const from = cluster.auditEvents().length;
  const requests = (verbs) =>
    cluster
      .auditEvents()
      .slice(from)
      .filter(({ user, verb }) => user.username.endsWith(`:${NAME}`) && verbs.includes(verb))
      .map(({ objectRef }) => objectRef?.resource)
      .filter((resource) => /webhookconfigurations|secrets/.test(resource));

  replicas.endpoints.delete(leader.port);
  await rejoin(leader);
  t.ok(await isLeading(follower));
  await waitFor('both to have compared both registrations and the Secret', () => requests(['get']).length >= 6);
  t.same(requests(['create', 'patch', 'update', 'delete']), []);
});

await t.test('with no replica in reach, the API server counts what the alert reads', async (t) => {
  replicas.endpoints.clear();
  replicas.dropConnections();
  t.notOk((await ns.create(deployment('probe'), { dryRun: 'All' })).metadata.finalizers);
  const { stdout } = await cluster.kubectl(['get', '--raw', '/metrics']);
  t.ok(/^apiserver_admission_webhook_fail_open_count\{name="parents\.kube-tether\.io".* [1-9]/m.test(stdout));
});

await t.test('the command in the docs frees a parent by hand, and leaves other finalizers', async (t) => {
  await Promise.all(replicas.all.map((each) => each.kill()));
  const [, patch] = /^kubectl patch deployment\/web -n shop --patch '(.*)'$/m.exec(page('operations'));
  await ns.create(deployment('web', { replicas: 0, finalizers: [FINALIZER, 'example.com/backup'] }));
  await t.rejects(ns.remove('Deployment', 'web'), /kube-tether/);
  t.match(await ns.kubectl(['patch', 'deployment/web', '--patch', patch]), { code: 0 });
  await ns.remove('Deployment', 'web');
  t.same((await ns.get('Deployment', 'web')).metadata.finalizers, ['example.com/backup']);
});

await t.test("the chart's rights were enough", async (t) => {
  const ours = cluster.auditEvents().filter(({ user }) => user.username === `system:serviceaccount:${NAME}:${NAME}`);
  t.ok(ours.length > 0);
  t.same(
    ours.filter(({ responseStatus }) => responseStatus.code === 403).map(({ requestURI }) => requestURI),
    [],
  );
});
