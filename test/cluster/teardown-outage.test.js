import t from 'tap';
import { recordDeletions, startCluster, startService, waitFor } from '../support/index.js';
import { gone } from '../support/outcomes.js';
import { FAST_CONTROLLERS, isHeld, isTerminating, podsOf, runningPods, runningTree } from '../support/trees.js';

const COLLECTOR = 'system:serviceaccount:kube-system:generic-garbage-collector';
const cluster = await startCluster(t, { users: [{ name: COLLECTOR }], controllerManagerFlags: FAST_CONTROLLERS });
const service = await startService(t, cluster);
const ns = await cluster.namespace({ mode: 'enforce' });
const leaving = await cluster.namespace({ mode: 'enforce' });
const recorder = await recordDeletions(t, ns);

await t.test('kill -9 in mid-teardown loses nothing', async (t) => {
  const web = await runningTree(ns, 'Deployment', 'big', { replicas: 60, grace: 3 });
  await ns.remove('Deployment', 'big');
  await waitFor('the first pod delete', () => service.logs.some(({ msg }) => /^pod\/big.* was deleted/.test(msg)), {
    interval: 2,
  });
  await service.kill();
  t.ok(await ns.get('Deployment', 'big'));
  await service.restart();
  t.same(await recorder.outlived(web), []);
});

await t.test('what happens during an outage ends well after it', async (t) => {
  const [deleted] = await Promise.all(
    ['deleted', 'orphaned', 'rolled', 'by-hand'].map((name) => runningTree(ns, 'Deployment', name)),
  );
  await Promise.all([runningTree(ns, 'Job', 'orphaned-job'), runningTree(leaving, 'Deployment', 'web')]);
  const [firstRevision] = await ns.list('ReplicaSet', { labelSelector: 'app=rolled' });
  await ns.kubectl(['set', 'env', 'deployment/rolled', 'VERSION=2']);
  t.match(await ns.kubectl(['rollout', 'status', 'deployment/rolled']), { code: 0 });
  await service.kill();
  // The deletes below are those that get past the refusal, as the garbage collector's do.
  const collector = cluster.as(COLLECTOR, ns.name);

  const missed = await runningTree(ns, 'Job', 'missed');
  t.notOk(isHeld(missed), 'a create goes through, unstamped');

  await collector.remove('Deployment', 'deleted');
  await collector.remove('Deployment', 'orphaned', { propagationPolicy: 'Orphan' });
  await collector.remove('Job', 'orphaned-job', { propagationPolicy: 'Orphan' });
  await waitFor('the garbage collector to leave no trace of the orphaning', async () => {
    const parents = [await ns.get('Deployment', 'orphaned'), await ns.get('Job', 'orphaned-job')];
    return parents.every(({ metadata }) => !metadata.finalizers.includes('orphan'));
  });

  await ns.remove('ReplicaSet', firstRevision.metadata.name);
  t.notOk(await ns.get('ReplicaSet', firstRevision.metadata.name), 'an old ReplicaSet is not left terminating');
  await ns.kubectl(['set', 'env', 'deployment/rolled', 'VERSION-']);
  t.match(await ns.kubectl(['rollout', 'status', 'deployment/rolled']), { code: 0 }, 'so going back to it starts pods');
  t.match(await ns.kubectl(['rollout', 'undo', 'deployment/rolled']), { code: 0 });
  t.match(await ns.kubectl(['rollout', 'status', 'deployment/rolled']), { code: 0 }, 'and a rollback works');

  await collector.remove('Deployment', 'by-hand');
  await ns.patch('Deployment', 'by-hand', { metadata: { finalizers: null } });
  t.notOk(await ns.get('Deployment', 'by-hand'), 'clearing the finalizer by hand frees a parent');

  await collector.remove('Deployment', 'web', { namespace: leaving.name });
  await cluster.patch('Namespace', leaving.name, { metadata: { labels: { 'kube-tether.io/mode': 'off' } } });
  t.same((await podsOf(ns, 'deleted')).map(isTerminating), [false, false], "a deleted parent's pods keep running");

  await service.restart();
  t.same(await recorder.outlived(deleted), []);
  await t.resolves(gone(leaving, 'Deployment', 'web'), 'a namespace that opted out is let go');
  await Promise.all([gone(ns, 'Deployment', 'orphaned'), gone(ns, 'Job', 'orphaned-job')]);
  for (const app of ['orphaned', 'orphaned-job'])
    t.same((await podsOf(ns, app)).map(isTerminating), [false, false], app);
  await t.resolves(runningPods(ns, 'rolled', 2));

  await waitFor('the missed finalizer to be repaired', async () => isHeld(await ns.get('Job', 'missed')));
  await ns.remove('Job', 'missed');
  t.same(await recorder.outlived(missed), []);
});
