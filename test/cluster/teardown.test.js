import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { FINALIZER } from '#dist/src/model/names.js';
import { deployment, job, ownerReference, PARENTS, pod, replicaSet } from '../support/builders.js';
import { foreignWebhook, recordDeletions, startCluster, startService, waitFor } from '../support/index.js';
import { eventOn, eventsOn, gone, watchCaughtUp } from '../support/outcomes.js';
import { run } from '../support/programs.js';
import {
  FAST_CONTROLLERS,
  isHeld,
  isTerminating,
  PIN,
  pinOnePod,
  podsOf,
  removeFinalizer,
  runningPods,
  runningTree,
} from '../support/trees.js';

const cluster = await startCluster(t, { deploymentConfigs: true, controllerManagerFlags: FAST_CONTROLLERS });
const service = await startService(t, cluster);
const enforced = (options) => cluster.namespace({ mode: 'enforce', ...options });

/** Plays OpenShift's controller, which acknowledges the deletion. */
async function acknowledge(ns, name) {
  const config = await ns.get('DeploymentConfig', name);
  const status = { observedGeneration: config?.metadata.generation };
  if (config) await ns.patch('DeploymentConfig', name, { status }, { subresource: 'status' }).catch(() => undefined);
}

await t.test('a namespace without the label sees no stamp and no admission call', async (t) => {
  const reviews = async () => (await service.metrics()).sum('kube_tether_reviews_total');
  const before = await reviews();
  const ns = await cluster.namespace();
  const recorder = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web', { grace: 30 });
  const objects = [...(await ns.list('Deployment')), ...(await ns.list('ReplicaSet')), ...(await ns.list('Pod'))];
  t.notMatch(JSON.stringify(objects), /kube-tether/);
  await ns.remove('Deployment', 'web');
  t.equal((await recorder.outlived(web)).length, 2, 'there, the pods outlive their parent');
  t.equal(await reviews(), before);
});

t.jobs = 6;

t.test('a parent whose controller stays silent goes once no create can be in flight', async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const config = await runningTree(ns, 'DeploymentConfig', 'web');
  await ns.remove('DeploymentConfig', 'web');
  await eventOn(ns, 'web', 'WaitingForPods', /until its controller can no longer be creating pods/);
  t.same(await recorder.outlived(config), []);
});

for (const propagationPolicy of ['Background', 'Foreground', undefined]) {
  t.test(
    `no pod outlives a parent of any kind that is deleted with ${propagationPolicy ?? 'no options'}`,
    async (t) => {
      const ns = await enforced();
      const recorder = await recordDeletions(t, ns);
      const tearDown = async (kind) => {
        const name = kind.toLowerCase();
        // Longer than --settle, so that only waiting for the pods can keep the order.
        const parent = await runningTree(ns, kind, name, { grace: 5 });
        t.ok(isHeld(parent), `${kind} is stamped at admission`);
        await ns.remove(kind, name, propagationPolicy && { propagationPolicy });
        if (kind === 'DeploymentConfig') await acknowledge(ns, name);
        t.same(await recorder.outlived(parent), [], kind);
        t.ok(recorder.podsOf(parent).length > 0);
      };
      await Promise.all(Object.keys(PARENTS).map(tearDown));
      for (const { kind, name, uid } of [...recorder.records.values()].filter(({ kind }) => kind !== 'Pod')) {
        // Under Foreground the garbage collector holds a Deployment's ReplicaSet, and we may come too late to.
        if (propagationPolicy === 'Foreground' && kind === 'ReplicaSet') continue;
        t.same(await recorder.outlived({ kind, metadata: { name, uid } }), [], `${kind} ${name}, in the tree`);
      }
    },
  );
}

t.test('under Orphan every pod stays', async (t) => {
  const ns = await enforced();
  const orphan = async (kind) => {
    const name = kind.toLowerCase();
    await runningTree(ns, kind, name);
    await ns.remove(kind, name, { propagationPolicy: 'Orphan' });
    await gone(ns, kind, name);
  };
  await Promise.all(Object.keys(PARENTS).map(orphan));
  await waitFor('the orphaned ReplicaSet to be a parent of its own', async () =>
    isHeld((await ns.list('ReplicaSet'))[0]),
  );
  t.equal((await ns.list('Pod')).filter((each) => !isTerminating(each)).length, 15);
});

t.test("a child's preset orphan is honoured", async (t) => {
  const ns = await enforced();
  const parent = await ns.create(PARENTS.CronJob('nightly'));
  const child = await ns.create(job('nightly', { owner: parent, finalizers: ['orphan'] }));
  t.same(child.metadata.finalizers, ['orphan', FINALIZER]);
  await runningPods(ns, 'nightly', 1);
  await ns.remove('CronJob', 'nightly');
  await gone(ns, 'CronJob', 'nightly');
  t.same((await podsOf(ns, 'nightly')).map(isTerminating), [false]);
});

t.test('a pod with another live owner stays, and goes with the last', async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const [first, second] = await Promise.all(
    ['first', 'second'].map((name) => ns.create(replicaSet(name, { replicas: 0 }))),
  );
  const keeper = await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'keeper' } });
  const ownedBy = (...owners) => ({ ownerReferences: owners.map((owner) => ownerReference(owner, {})), grace: 2 });
  await ns.create(pod('shared', ownedBy(first, second)));
  await ns.create(pod('kept', ownedBy(first, keeper)));
  await ns.remove('ReplicaSet', 'first');
  await gone(ns, 'ReplicaSet', 'first');
  t.same((await ns.list('Pod')).map(isTerminating), [false, false]);
  await ns.remove('ReplicaSet', 'second');
  t.same(await recorder.outlived(second), []);
  t.same(
    (await ns.list('Pod')).map(({ metadata }) => metadata.name),
    ['kept'],
  );
});

t.test("a live Deployment's ReplicaSet is not held, and the Deployment still waits for its pods", async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web');
  const unpin = await pinOnePod(ns, 'web');
  const [first] = await ns.list('ReplicaSet');
  t.notOk(isHeld(first));
  await ns.remove('ReplicaSet', first.metadata.name);
  await recorder.deleted(first);
  await waitFor('the pinned pod to be deleted', async () => isTerminating(await ns.get('Pod', unpin.podName)));
  await ns.remove('Deployment', 'web');
  await eventOn(ns, 'web', 'WaitingForPods', new RegExp(`^Waiting for 1 pod: pod/${unpin.podName}`));
  await unpin();
  t.same(await recorder.outlived(web), []);
});

t.test('a pod or child posted for a dying or vanished parent is denied', async (t) => {
  const ns = await enforced();
  const parent = await runningTree(ns, 'ReplicaSet', 'web');
  const unpin = await pinOnePod(ns, 'web');
  await t.resolves(ns.create(pod('early', { owner: parent }), { dryRun: 'All' }));
  await ns.remove('ReplicaSet', 'web');
  await eventOn(ns, 'web', 'TearingDown');
  await t.rejects(ns.create(pod('late', { owner: parent })), {
    code: 403,
    message: /replicaset\/web is being deleted/,
  });
  await t.rejects(ns.create(job('late', { owner: parent })), { code: 403 });
  await unpin();
  await gone(ns, 'ReplicaSet', 'web');
  await ns.create(replicaSet('web', { replicas: 0 }));
  await watchCaughtUp(cluster, replicaSet);
  await t.rejects(ns.create(pod('later', { owner: parent })), { code: 403, message: /no longer exists/ });
});

t.test('a tool with its own finalizer can still write, and finishes first with the pods still there', async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web', { finalizers: ['example.com/backup'] });
  await runningTree(ns, 'Deployment', 'control');
  await ns.remove('Deployment', 'web');
  await ns.remove('Deployment', 'control');
  await gone(ns, 'Deployment', 'control');
  await t.resolves(ns.patch('Deployment', 'web', { metadata: { annotations: { 'example.com/backup': 'done' } } }));
  t.same((await podsOf(ns, 'web')).map(isTerminating), [false, false]);
  await removeFinalizer(ns, 'Deployment', 'web', 'example.com/backup');
  t.same(await recorder.outlived(web), []);
});

t.test('a waiting parent names the pod that holds it, and anyone can free it by hand', async (t) => {
  const ns = await enforced();
  await runningTree(ns, 'Deployment', 'web');
  const { podName } = await pinOnePod(ns, 'web');
  await ns.remove('Deployment', 'web');
  const { message } = await eventOn(ns, 'web', 'WaitingForPods', /Waiting for 1 pod: .* held by/);
  t.match(message, `pod/${podName} is held by the finalizer ${PIN}, and waited for until `);
  t.match(message, '. To stop waiting: kubectl annotate');
  t.equal((await eventsOn(ns, 'web', 'TearingDown')).length, 1, 'one Event for the teardown');
  const freed = await ns.kubectl(['patch', 'deployment/web', '--type=merge', '-p', '{"metadata":{"finalizers":null}}']);
  t.match(freed, { code: 0, stderr: /^$/ });
  t.notOk(await ns.get('Deployment', 'web'));
});

t.test("the way out that the Event gives, teardown-timeout, releases the parent's whole tree", async (t) => {
  const ns = await enforced();
  await runningTree(ns, 'Deployment', 'web');
  const { podName } = await pinOnePod(ns, 'web');
  await ns.remove('Deployment', 'web');
  const { message } = await eventOn(ns, 'web', 'WaitingForPods', /Waiting for 1 pod/);
  t.match(await cluster.kubectl(message.split('To stop waiting: kubectl ')[1].split(' ')), { code: 0 });
  await gone(ns, 'Deployment', 'web');
  t.same(await ns.list('ReplicaSet'), []);
  t.match(await eventOn(ns, 'web', 'TeardownTimedOut'), {
    type: 'Warning',
    message: `with 1 pod left (pod/${podName})`,
  });
});

t.test('re-applying a dying parent fails with both kinds of apply', async (t) => {
  const ns = await enforced();
  const reapply = async (name, flags) => {
    const apply = (...more) => ns.kubectl(['apply', '-f', '-', ...flags, ...more], { input: deployment(name) });
    t.match(await apply(), { code: 0 });
    await runningPods(ns, name, 1);
    const unpin = await pinOnePod(ns, name);
    await ns.remove('Deployment', name);
    await eventOn(ns, name, 'WaitingForPods');
    t.match(await apply(), { code: 1, stderr: `deployment/${name} is still terminating, waiting for 1 pod.` });
    t.match(await apply('--dry-run=server'), { code: 0, stderr: /Warning: .*still terminating/ });
    await unpin();
    await gone(ns, 'Deployment', name);
    t.match(await apply(), { code: 0 });
  };
  await Promise.all([reapply('client', []), reapply('server', ['--server-side'])]);
});

for (const helm of ['helm3', 'helm']) {
  t.test(`installing over a dying release fails with ${helm}, and the retry works`, async (t) => {
    const ns = await enforced();
    const chart = t.testdir({ 'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n' });
    mkdirSync(join(chart, 'templates'));
    writeFileSync(join(chart, 'templates', 'web.yaml'), JSON.stringify(deployment('web'), undefined, 1));
    t.match(await ns[helm](['install', 'web', chart]), { code: 0 });
    await runningPods(ns, 'web', 1);
    const unpin = await pinOnePod(ns, 'web');
    t.match(await ns[helm](['uninstall', 'web']), { code: 0 });
    await eventOn(ns, 'web', 'WaitingForPods');
    t.match(await ns[helm](['install', 'web', chart]), { code: 1, stderr: /still terminating/ });
    await unpin();
    await gone(ns, 'Deployment', 'web');
    t.match(await ns[helm](['install', 'web', chart]), { code: 0 });
  });
}

t.test('a child that may not be updated is deleted without a stamp, and its pods are still waited for', async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web', { grace: 5 });
  const rules = [{ resources: ['replicasets'], operations: ['UPDATE'] }];
  const policy = await foreignWebhook(t, cluster, { namespace: ns, rules, handler: () => 'frozen' });
  await ns.remove('Deployment', 'web');
  t.same(await recorder.outlived(web), []);
  t.ok(policy.requests.some(({ object }) => isHeld(object)));
});

t.test('a refused pod delete is named on the top parent, and tried again', async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web', { replicas: 1 });
  const rules = [{ resources: ['pods'], operations: ['DELETE'] }];
  const policy = await foreignWebhook(t, cluster, { namespace: ns, rules, handler: () => 'precious' });
  await ns.remove('Deployment', 'web');
  t.match((await eventOn(ns, 'web', 'ActionRefused')).message, /review.foreign.example.*precious/);
  await policy.remove();
  t.same(await recorder.outlived(web), []);
});

t.test('kubectl replace does not lose the finalizer', async (t) => {
  const ns = await enforced();
  await ns.create(deployment('web', { replicas: 0 }));
  const { stdout } = await ns.kubectl(['replace', '-f', '-', '-o', 'json'], {
    input: deployment('web', { replicas: 0 }),
  });
  t.ok(isHeld(JSON.parse(stdout)));
});

t.test("the way out that the Event prints frees a ReplicaSet that was a Deployment's", async (t) => {
  const ns = await enforced();
  await ns.create(replicaSet('web', { grace: 600, annotations: { 'deployment.kubernetes.io/revision': '1' } }));
  await runningPods(ns, 'web', 1);
  await ns.remove('ReplicaSet', 'web');
  const [, command] = (await eventOn(ns, 'web', 'WaitingForPods')).message.split('To stop waiting: ');
  t.match(await run('/bin/sh', ['-c', command], { env: { ...cluster.env, PATH: cluster.binDir } }), { code: 0 });
  await gone(ns, 'ReplicaSet', 'web');
});

t.test('an ignored parent gets no stamp, and an ignored child still goes before its parent', async (t) => {
  const ns = await enforced();
  const recorder = await recordDeletions(t, ns);
  const annotations = { 'kube-tether.io/ignore': 'true' };
  t.notOk(isHeld(await runningTree(ns, 'Deployment', 'web', { annotations })));
  // A pod inherits from the cache, which its first pods may be ahead of.
  await Promise.all([deployment, replicaSet].map((build) => watchCaughtUp(cluster, build)));
  const [owner] = await ns.list('ReplicaSet');
  t.equal((await ns.create(pod('later', { owner }), { dryRun: 'All' })).metadata.annotations, undefined);
  const parent = await ns.create(PARENTS.CronJob('nightly'));
  t.equal((await ns.create(job('nightly', { owner: parent, annotations, grace: 5 }))).metadata.finalizers, undefined);
  await runningPods(ns, 'nightly', 1);
  await ns.remove('CronJob', 'nightly');
  t.same(await recorder.outlived(parent), []);
});

t.test('opting in stamps what exists; opting out takes the stamps off and lets go', async (t) => {
  const ns = await cluster.namespace();
  const setMode = (mode) =>
    cluster.patch('Namespace', ns.name, { metadata: { labels: { 'kube-tether.io/mode': mode } } });
  await Promise.all([runningTree(ns, 'Job', 'batch'), runningTree(ns, 'Deployment', 'web')]);
  await setMode('enforce');
  await waitFor(
    'stamps',
    async () => isHeld(await ns.get('Job', 'batch')) && isHeld(await ns.get('Deployment', 'web')),
  );
  t.same((await ns.get('Job', 'batch')).metadata.finalizers, [FINALIZER, 'foregroundDeletion']);
  await ns.create(pod('shell', { labels: { 'kube-tether.io/scratch': 'run' } }));
  await pinOnePod(ns, 'web');
  await ns.remove('Deployment', 'web');
  await eventOn(ns, 'web', 'WaitingForPods');

  await setMode(null);
  await gone(ns, 'Deployment', 'web');
  await waitFor('the ReplicaSet to go', async () => (await ns.list('ReplicaSet')).length === 0);
  await waitFor('the scratch label to go', async () => !(await ns.get('Pod', 'shell')).metadata.labels);
  await waitFor('the finalizers to go', async () => !(await ns.get('Job', 'batch')).metadata.finalizers);
  t.notMatch(JSON.stringify((await ns.get('Job', 'batch')).metadata.annotations ?? {}), /kube-tether/);
});

t.test('a namespace can be deleted with its parents', async (t) => {
  const ns = await enforced();
  await Promise.all(['Deployment', 'Job', 'StatefulSet'].map((kind) => runningTree(ns, kind, kind.toLowerCase())));
  await cluster.remove('Namespace', ns.name);
  await t.resolves(gone(cluster, 'Namespace', ns.name));
});

t.test('a mode that does not exist is refused, with the ones that do', async (t) => {
  const ns = await cluster.namespace();
  const label = (name, mode) => cluster.kubectl(['label', 'namespace', name, `kube-tether.io/mode=${mode}`]);
  t.match(await label(ns.name, 'Enforce'), { code: 1, stderr: /"Enforce" is not valid.*Use enforce, audit or off/ });
  t.match(await label('kube-public', 'enforce'), { code: 0, stderr: /never managed/ });
  t.notOk(isHeld(await cluster.in('kube-public').create(deployment('web', { replicas: 0 }))));
});

t.test('audit mode stamps no finalizer, denies and deletes nothing, and says what would have been', async (t) => {
  const ns = await cluster.namespace({ mode: 'audit' });
  const parents = await Promise.all([runningTree(ns, 'Job', 'batch'), runningTree(ns, 'Deployment', 'web')]);
  t.same(
    parents.map(({ metadata }) => metadata.finalizers),
    [undefined, undefined],
  );
  await ns.remove('Job', 'batch');
  await ns.remove('Deployment', 'web');
  t.match(
    (await eventOn(ns, 'web', 'WouldHold')).message,
    'deployment/web would have been held until its pods were gone',
  );
  await gone(ns, 'Job', 'batch');
  t.same((await podsOf(ns, 'batch')).map(isTerminating), [false, false], "the Job's pods leak, as they do without us");
  const late = await ns.kubectl(['create', '-f', '-'], { input: pod('late', { owner: parents[1] }) });
  t.match(late, { code: 0, stderr: /Warning: kube-tether: audit: this would be denied: its owner deployment\/web/ });
  t.same(
    service.logs.filter((line) => line.namespace === ns.name && / was deleted /.test(line.msg)),
    [],
  );
});
