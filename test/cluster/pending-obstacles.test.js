// Deadlines where something else is at work on the pod, and what is said of pods that wait for more than a node.
import t from 'tap';
import { PREFIX } from '#dist/src/model/names.js';
import { deployment, pod, UNREACHABLE_IMAGE } from '../support/builders.js';
import { startCluster, startService } from '../support/index.js';
import {
  annotate,
  conditionOf,
  eventOn,
  eventually,
  gone,
  inPhase,
  laterDeadline,
  markOf,
  NOWHERE,
  once,
  ours,
} from '../support/outcomes.js';
import { clientProgram } from '../support/clients.js';
import { run } from '../support/programs.js';
import { tether, tetherJson } from '../support/tether.js';

const EXCEEDED = 'PendingDeadlineExceeded';
const NO_MARKS = { 'pending-deadline': null, 'last-progress': null, 'pull-failing-since': null };
const IMPOSSIBLE = ['+275760-09-13T00:00:00Z', '9999-12-31T23:59:59Z', '1999-01-01T00:00:00Z', '-271821-04-20', 'soon'];

const [cluster, oldKubectl] = await Promise.all([startCluster(t, { audit: true }), clientProgram('kubectl-1.30')]);
const service = await startService(t, cluster);

const enforced = (settings = {}) => cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
const optIn = (ns, mode) => cluster.patch('Namespace', ns.name, { metadata: { labels: ours({ mode }) } });
const report = async (ns, ...args) => (await tetherJson([...args, '-n', ns.name], ns.env)).report;
const leaksIn = async (ns) => (await report(ns, 'scan')).findings.map(({ leak, object }) => `${leak} ${object}`);

function mostWritesIn30s(ns, name) {
  const times = cluster
    .auditEvents()
    .filter(({ objectRef }) => objectRef?.namespace === ns.name && objectRef.name === name)
    .filter(({ requestURI }) => /fieldManager=kube-tether/.test(requestURI))
    .map(({ requestReceivedTimestamp }) => Date.parse(requestReceivedTimestamp));
  return Math.max(...times.map((from) => times.filter((time) => time >= from && time < from + 30_000).length));
}

/** Takes whatever we write off a pod, until `done` holds for it. */
function stripUntil(ns, name, done) {
  const strip = async () => {
    const seen = await ns.get('Pod', name);
    if (done(seen)) return seen;
    if (Object.keys(NO_MARKS).some((key) => markOf(seen, key))) await annotate(ns, 'Pod', name, NO_MARKS);
    if (conditionOf(seen)) {
      const status = { conditions: [{ type: conditionOf(seen).type, $patch: 'delete' }] };
      await ns.patch('Pod', name, { status }, { type: 'strategic', subresource: 'status' });
    }
  };
  return eventually(`${name}: ${done}`, strip, { timeout: 60_000, interval: 100 });
}

/** A pod on a Ready node that takes it up and then does nothing, as a virtual kubelet may. */
async function onIdleNode(ns, name) {
  const node = `idle-${ns.name}`;
  const taints = [{ key: 'example.com/idle', effect: 'NoSchedule' }];
  await cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: node }, spec: { taints } });
  const beat = () => {
    const status = { conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }] };
    return cluster.patch('Node', node, { status }, { subresource: 'status' });
  };
  await beat();
  const timer = setInterval(() => beat().catch(() => undefined), 5000);
  t.teardown(() => clearInterval(timer));
  await ns.create(pod(name, { podSpec: { nodeName: node } }));
  return ns.patch('Pod', name, { status: { startTime: new Date().toISOString() } }, { subresource: 'status' });
}

await t.test('while the service runs', { jobs: 12 }, async (t) => {
  const fights = {
    'pending-timeout': { podSpec: NOWHERE },
    'image-timeout': { image: UNREACHABLE_IMAGE },
  };
  for (const [setting, options] of Object.entries(fights)) {
    t.test(`a syncer that strips the marks does not keep off the ${setting}`, async (t) => {
      const ns = await enforced({ [setting]: '20s', 'pending-action': 'fail' });
      const { metadata } = await ns.create(pod('synced', options));
      await stripUntil(ns, 'synced', (each) => conditionOf(each));
      const failed = await inPhase(ns, 'synced', 'Failed');
      t.match(conditionOf(failed).message, `${setting} of 20s`);
      t.ok(Date.parse(conditionOf(failed).lastTransitionTime) >= Date.parse(metadata.creationTimestamp) + 20_000);
      t.comment(`${mostWritesIn30s(ns, 'synced')} writes`);
      t.ok(mostWritesIn30s(ns, 'synced') <= 10);
    });
  }

  t.test('one that strips the report too gets few writes', async (t) => {
    const ns = await enforced({ 'pending-timeout': '1s' });
    await ns.create(pod('synced', { podSpec: NOWHERE }));
    await once(ns, 'Pod', 'synced', conditionOf);
    let over = false;
    await Promise.all([stripUntil(ns, 'synced', () => over), laterDeadline(ns, 20).then(() => (over = true))]);
    t.comment(`${mostWritesIn30s(ns, 'synced')} writes`);
    t.ok(mostWritesIn30s(ns, 'synced') <= 10);
  });

  t.test('a new image is progress, though its mark is stripped', async (t) => {
    const ns = await enforced({ 'pending-timeout': '1h', 'pending-action': 'fail' });
    await ns.create(pod('synced', { podSpec: NOWHERE }));
    await annotate(ns, 'Pod', 'synced', NO_MARKS);
    await laterDeadline(ns, 8);
    const changedAt = Date.now();
    await ns.patch('Pod', 'synced', [{ op: 'replace', path: '/spec/containers/0/image', value: UNREACHABLE_IMAGE }]);
    await annotate(ns, 'Pod', 'synced', { ...NO_MARKS, 'pending-timeout': '6s' });
    const failed = await stripUntil(ns, 'synced', (each) => conditionOf(each));
    t.ok(Date.parse(conditionOf(failed).lastTransitionTime) >= changedAt + 6000);
  });

  t.test('a pod that waits for a device claim or a gang is told so', async (t) => {
    const ns = await enforced({ 'pending-timeout': '2s' });
    const labels = { 'scheduling.x-k8s.io/pod-group': 'training' };
    await ns.create(pod('gang', { labels, podSpec: { schedulerName: 'coscheduler' } }));
    t.match((await eventOn(ns, 'gang', EXCEEDED)).message, /the gang "training".*the scheduler "coscheduler"/);

    // Kubernetes 1.30 drops a pod's claims, unless a feature gate is set.
    if ((await cluster.client.call('GET', '/version')).minor === '30') return;
    const claims = { claim: { resourceClaimName: 'gpu' }, template: { resourceClaimTemplateName: 'gpus' } };
    for (const [name, source] of Object.entries(claims)) {
      await ns.create(pod(name, { podSpec: { resourceClaims: [{ name: 'device', ...source }] } }));
    }
    t.match((await eventOn(ns, 'claim', EXCEEDED)).message, /device claims.*resourceclaim\/gpu\b/);
    t.match((await eventOn(ns, 'template', EXCEEDED)).message, /device claims.*resourceclaimtemplate\/gpus/);
  });

  t.test('a pod whose kubelet ignores activeDeadlineSeconds is never called failed', async (t) => {
    const ns = await enforced();
    const forecasts = async () => (await report(ns, 'explain', 'pod/virtual')).next.map(({ text }) => text).join('\n');
    await onIdleNode(ns, 'virtual');
    await annotate(ns, 'Pod', 'virtual', { 'pending-timeout': '1s' });
    t.match((await eventOn(ns, 'virtual', EXCEEDED)).message, /^pod\/virtual is being failed because/);
    t.same(await leaksIn(ns), ['stuck pod/virtual']);
    t.match(await forecasts(), 'is still Pending, though its kubelet was told to fail it');
    await ns.patch('Pod', 'virtual', { status: { phase: 'Succeeded' } }, { subresource: 'status' });
    t.match(await forecasts(), 'has Succeeded, though its kubelet was told to fail it');
    t.notMatch(JSON.stringify(service.logs), 'pod/virtual was failed');
  });

  t.test('opting in hides no stuck pod from scan', async (t) => {
    const [ns, control] = await Promise.all([cluster.namespace(), enforced()]);
    await ns.create(pod('old', { podSpec: NOWHERE, annotations: ours({ 'pending-timeout': '20s' }) }));
    await laterDeadline(control, 20);
    t.same(await leaksIn(ns), ['stuck pod/old']);
    await optIn(ns, 'audit');
    await once(ns, 'Pod', 'old', (each) => markOf(each, 'last-progress'));
    t.same(await leaksIn(ns), ['stuck pod/old']);
  });

  t.test("kubectl 1.30's node debugger is a scratch pod, unless it was there first", async (t) => {
    const ns = await cluster.namespace({ annotations: ours({ 'scratch-ttl': '1s' }) });
    async function debugNode() {
      const args = ['-n', ns.name, 'debug', `node/${cluster.node.name}`, '--image=busybox'];
      const { stdout, stderr } = await run(oldKubectl, args, { env: ns.env });
      return { name: /node-debugger-\S+/.exec(stdout)[0], stderr };
    }
    const earlier = await debugNode();
    await inPhase(ns, earlier.name, 'Running');
    await optIn(ns, 'enforce');
    await eventually('admission to see the opt-in', async () =>
      markOf(await ns.create(pod('probe'), { dryRun: 'All' }), 'last-progress'),
    );
    const later = await debugNode();
    if (t.match(later.stderr, 'this scratch pod will be deleted')) await eventOn(ns, later.name, 'ScratchExpired');

    const { metadata } = await ns.patch('Pod', earlier.name, [
      { op: 'replace', path: '/spec/containers/0/image', value: 'busybox:2' },
    ]);
    t.same([metadata.labels?.[`${PREFIX}scratch`], metadata.deletionTimestamp], [undefined, undefined]);
    await annotate(ns, 'Pod', earlier.name, NO_MARKS);
    await laterDeadline(ns, 1);
    t.ok((await leaksIn(ns)).includes(`abandoned pod/${earlier.name}`), 'scan knows what made it');
  });
});

await t.test('no value of a mark stops a deadline, or anything else, across a restart', async (t) => {
  const [ns, other] = await Promise.all([enforced(), enforced()]);
  const annotations = ours({ 'pending-timeout': 'never', 'image-timeout': '10m' });
  const cases = Object.keys(NO_MARKS).flatMap((key) => IMPOSSIBLE.map((value) => ({ [key]: value })));
  const names = cases.map((_, index) => `marked-${index}`);
  for (const name of names) await ns.create(pod(name, { image: UNREACHABLE_IMAGE, annotations }));
  for (const name of names) await once(ns, 'Pod', name, (each) => markOf(each, 'pull-failing-since'));
  await service.kill();
  for (const [index, name] of names.entries()) await annotate(ns, 'Pod', name, cases[index]);
  const explained = await tether(['explain', `pod/${names.at(-IMPOSSIBLE.length)}`, '-n', ns.name], ns.env);
  t.match(explained.stdout, /will be failed because .*image-timeout of 10m/);
  await other.create(deployment('brief', { annotations: ours({ ttl: '3s' }) }));
  await service.restart();

  t.ok(await gone(other, 'Deployment', 'brief'), 'a ttl in another namespace ends');
  for (const name of names) await annotate(ns, 'Pod', name, { 'image-timeout': '2s' });
  for (const [index, name] of names.entries()) {
    t.match(
      conditionOf(await inPhase(ns, name, 'Failed')),
      { reason: 'ImagePullFailed' },
      JSON.stringify(cases[index]),
    );
  }
  t.notMatch(JSON.stringify(service.logs) + service.stderr, 'Invalid time value');
});
