import t from 'tap';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import {
  deployment,
  job,
  pod,
  serviceKubeconfig,
  startCluster,
  startService,
  UNREACHABLE_IMAGE,
} from '../support/index.js';
import {
  annotate,
  conditionOf,
  eventOn,
  eventually,
  firstPodOf,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  once,
  ours,
} from '../support/outcomes.js';

const QUARANTINE_S = 8;

const cluster = await startCluster(t, {
  controllerManagerFlags: ['--controllers=*,-pod-garbage-collector-controller'],
});
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
await startService(t, cluster, { kubeconfig: proxy.kubeconfig, args: ['--node-quarantine', `${QUARANTINE_S}s`] });

/** A running pod named `app`, on a node that has no other test's pods. */
async function podOnOwnNode(nodeName, { mode = 'enforce', ...options } = {}) {
  const taints = [{ key: 'reserved', effect: 'NoSchedule' }];
  const [ns, node] = await Promise.all([cluster.namespace({ mode }), cluster.addNode(nodeName, { taints })]);
  await ns.create(pod('app', { ...options, podSpec: { nodeName } }));
  await inPhase(ns, 'app', 'Running');
  return { ns, node };
}

async function assertStays(t, ns, name = 'app') {
  await laterDeadline(await cluster.namespace({ mode: 'enforce' }), QUARANTINE_S + 1);
  t.match(await ns.get('Pod', name), { metadata: { deletionTimestamp: undefined }, status: { phase: 'Running' } });
}

const finish = (ns, name) => ns.patch('Pod', name, { status: { phase: 'Succeeded' } }, { subresource: 'status' });

t.jobs = 20;

t.test('a pod on a deleted node is failed and force-deleted after the quarantine', async (t) => {
  const { ns, node } = await podOnOwnNode('deleted', { finalizers: ['example.com/witness'] });
  await ns.create(pod('plain', { podSpec: { nodeName: node.name } }));
  const removedAt = Date.now();
  await node.remove();
  await gone(ns, 'Pod', 'plain');
  const witnessed = await once(ns, 'Pod', 'app', ({ metadata }) => metadata.deletionTimestamp);
  t.same([witnessed.status.phase, witnessed.metadata.deletionGracePeriodSeconds], ['Failed', 0]);
  t.ok(Date.parse(conditionOf(witnessed, 'DisruptionTarget').lastTransitionTime) >= removedAt + QUARANTINE_S * 1000);
  t.equal(
    (await eventOn(ns, 'app', 'NodeGone')).message,
    'pod/app was failed and force-deleted because its node deleted no longer exists.',
  );
});

t.test('it stays if the node comes back', async (t) => {
  const { ns, node } = await podOnOwnNode('returning');
  await node.remove();
  await node.start();
  await assertStays(t, ns);
});

t.test('it stays if the node is only NotReady', async (t) => {
  const { ns, node } = await podOnOwnNode('unwell');
  await node.stop();
  const status = { conditions: [{ type: 'Ready', status: 'Unknown' }] };
  await cluster.patch('Node', node.name, { status }, { type: 'strategic', subresource: 'status' });
  await assertStays(t, ns);
});

const FAILED_READS = {
  500: faults.status(500),
  403: faults.status(403),
  404: faults.status(404),
  reset: faults.reset(),
};
for (const [how, fault] of Object.entries(FAILED_READS)) {
  t.test(`it stays while the read that should confirm it fails (${how})`, async (t) => {
    const { ns, node } = await podOnOwnNode(`unconfirmed-${how}`);
    const rule = proxy.on({ method: 'GET', resource: 'nodes', name: node.name }, fault);
    await node.remove();
    await eventually('the read to be tried again', () => rule.hits.length > 1);
    await laterDeadline(ns, 1);
    t.match(await ns.get('Pod', 'app'), { metadata: { deletionTimestamp: undefined }, status: { phase: 'Running' } });
    rule.remove();
    await gone(ns, 'Pod', 'app');
  });
}

t.test('it stays in audit mode, with an Event', async (t) => {
  const { ns, node } = await podOnOwnNode('audited', { mode: 'audit' });
  await node.remove();
  t.match((await eventOn(ns, 'app', 'NodeGone')).message, /^Audit: pod\/app would be failed and force-deleted/);
  await assertStays(t, ns);
});

t.test('an ignored pod and a finished one stay on a deleted node', async (t) => {
  const { ns, node } = await podOnOwnNode('evidence', { annotations: ours({ ignore: 'true' }) });
  await ns.create(pod('done', { podSpec: { nodeName: node.name } }));
  await inPhase(ns, 'done', 'Running');
  await finish(ns, 'done');
  await node.remove();
  await assertStays(t, ns);
  t.ok(await isLive(ns, 'Pod', 'done'));
});

t.test('a teardown that waits for a pod on a deleted node ends', async (t) => {
  const { ns, node } = await podOnOwnNode('holding');
  await ns.create(deployment('web', { podSpec: { nodeName: node.name } }));
  const { name } = (await firstPodOf(ns, 'web')).metadata;
  await inPhase(ns, name, 'Running');
  await node.stop();
  await ns.remove('Deployment', 'web');
  await once(ns, 'Pod', name, ({ metadata }) => metadata.deletionTimestamp);
  await node.remove();
  await gone(ns, 'Deployment', 'web');
  t.equal(await ns.get('Pod', name), undefined);
});

t.test("finished-ttl takes bare pods and replicas, and leaves a Job's pods and running ones", async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const annotations = ours({ 'image-timeout': '1s', 'pending-action': 'fail' });
  for (const object of [pod('bare'), pod('running'), job('task')]) await ns.create(object);
  await ns.create(deployment('web', { image: UNREACHABLE_IMAGE, annotations }));
  const [ofJob, replica] = [(await firstPodOf(ns, 'task')).metadata.name, (await firstPodOf(ns, 'web')).metadata.name];
  await inPhase(ns, replica, 'Failed');
  await annotate(ns, 'Deployment', 'web', { 'image-timeout': 'never' });
  for (const name of ['bare', ofJob]) await inPhase(ns, name, 'Running').then(() => finish(ns, name));
  await laterDeadline(ns, 1);
  for (const name of ['bare', replica]) t.ok(await isLive(ns, 'Pod', name), `${name} stays on defaults`);

  await annotate(cluster, 'Namespace', ns.name, { 'finished-ttl': '2s' });
  await Promise.all([gone(ns, 'Pod', 'bare'), gone(ns, 'Pod', replica)]);
  await laterDeadline(ns, 1);
  for (const name of ['running', ofJob]) t.ok(await isLive(ns, 'Pod', name), `${name} stays`);
});

t.test('audit mode deletes nothing for finished-ttl, scratch-ttl or ttl', async (t) => {
  const ns = await cluster.namespace({ mode: 'audit' });
  await ns.create(pod('finishedexpired', { annotations: ours({ 'finished-ttl': '1s' }) }));
  await ns.create(
    pod('scratchexpired', { labels: ours({ scratch: 'run' }), annotations: ours({ 'scratch-ttl': '1s' }) }),
  );
  await ns.create(pod('ttlexpired', { annotations: ours({ ttl: '1s' }) }));
  await inPhase(ns, 'finishedexpired', 'Running');
  await finish(ns, 'finishedexpired');
  for (const reason of ['FinishedExpired', 'ScratchExpired', 'TtlExpired']) {
    t.match((await eventOn(ns, reason.toLowerCase(), reason)).message, /^Audit: pod\/\w+ would be deleted because/);
    t.ok(await isLive(ns, 'Pod', reason.toLowerCase()));
  }
});
