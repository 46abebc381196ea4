// The notice rule, on objects that are as old as the manual's examples.
import t from 'tap';
import { DAY, HOUR, MINUTE } from '#dist/src/base/duration.js';
import { NAME } from '#dist/src/model/names.js';
import { inBatches } from '../support/batches.js';
import { must } from '../support/command-line.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import * as build from '../support/index.js';
import { releaseWith } from '../support/named-kinds.js';
import * as outcomes from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { createAged, putStored, shifted } from '../support/stored-objects.js';
import { kubectlOf, startClient } from '../support/terminal.js';
import { tetherJson } from '../support/tether.js';

const { deployment, pod, replicaSet, IMAGE } = build;
const { annotate, eventOn, eventually, gone, inPhase, isLive, laterDeadline, markOf, once, ours, set } = outcomes;

t.setTimeout(600_000);
const cluster = await build.startCluster(t, { sessions: true });
const release = await releaseWith(cluster, { lifetimeKinds: ['namespaces'] });
const proxy = await startFaultProxy(t, cluster, release);
const service = await build.startService(t, cluster, { ...release, kubeconfig: proxy.kubeconfig });
await grant(cluster, `system:serviceaccount:${NAME}:${NAME}`, [{ resources: ['nodes/proxy'], verbs: ['get'] }]);

const SCRATCH = { labels: ours({ scratch: 'run' }) };
/** A container that starts is a sign of life, and the simulated node would start it now. */
const UNSTARTED = { podSpec: { schedulingGates: [{ name: 'example.com/hold' }] } };
const enforced = (settings = {}) => cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
const json = async (ns, ...args) => (await tetherJson([...args, '-n', ns.name], cluster.env)).report;
const createdAt = ({ metadata }) => Date.parse(metadata.creationTimestamp);
const seen = (ns, kind, name) => once(ns, kind, name, (each) => markOf(each, 'terms'));
const expiryOf = async (ns, kind, name) =>
  Date.parse(markOf(await once(ns, kind, name, (each) => markOf(each, 'expires')), 'expires'));

async function agedNamespace(name, age, settings = {}) {
  const metadata = { name, labels: ours({ mode: 'enforce' }), annotations: ours(settings) };
  await createAged(cluster, cluster, { apiVersion: 'v1', kind: 'Namespace', metadata }, age);
  await once(cluster.in(name), 'ServiceAccount', 'default');
  return cluster.in(name);
}

async function agedPod(ns, name, age, options) {
  const created = await createAged(cluster, ns, pod(name, options), age);
  if (!options?.podSpec?.schedulingGates) await inPhase(ns, name, 'Running');
  await outcomes.watchCaughtUp(cluster, pod);
  return created;
}

/** The times at which `plan` and `explain` say that this object will be deleted. */
async function foretold(ns, name) {
  const [{ actions }, { next }] = await Promise.all([json(ns, 'plan', '--within=3d'), json(ns, 'explain', name)]);
  const times = [
    actions.find(({ object }) => object === name),
    next.find(({ text }) => text.includes(`${name} will be deleted because`)),
  ];
  return times.map((each) => Date.parse(each?.at));
}

/** Makes a change, and sees that everybody gives the end of a notice of that length. Gives what kubectl printed. */
async function takesNotice(t, ns, [kind, name], lengthAt, change) {
  const before = Date.now() - 1000;
  const { stderr } = await change();
  const end = await expiryOf(ns, kind, name);
  const after = Date.now() + 1000;
  t.ok(end >= before + lengthAt(before) && end <= after + lengthAt(after), `${(end - after) / HOUR} hours from now`);
  t.same(await foretold(ns, `${kind.toLowerCase()}/${name}`), [end, end], 'plan and explain give that time');
  const warned = Date.parse(/deleted at (\S+Z)/.exec(stderr)?.[1]);
  if (stderr) t.ok(warned >= before + lengthAt(before) && warned <= end + 1000, `so does the warning: ${stderr}`);
  await eventOn(ns, name, 'ExpiresSoon', new RegExp(new Date(end).toISOString().slice(0, 19)));
  return stderr;
}

/** Pods whose notice is about two hours. The last test moves on to their end. */
const noticed = [];
const running = [];
const together = (name, test) => running.push(t.test(name, test));
t.jobs = 3;

together('idle-ttl=1m on ten Namespaces in use removes none past brake: 0', async (t) => {
  const names = Array.from({ length: 10 }, (_, index) => `in-use-${index}`);
  const all = await Promise.all(names.map((name) => agedNamespace(name, 30 * DAY, { brake: '0' })));
  for (const ns of all) await ns.create(deployment('web'));
  await outcomes.firstPodOf(all[0], 'web');
  const typo = () => cluster.kubectl(['annotate', 'namespace', ...names, 'kube-tether.io/idle-ttl=1m']);
  t.match(
    await takesNotice(t, all[0], ['Namespace', names[0]], () => DAY, typo),
    /namespace\/in-use-0 itself, with the 3 live objects in it/,
  );

  await cluster.kubectl(['annotate', 'namespace', ...names, 'kube-tether.io/expiry-notice=1s']);
  for (const ns of all) await eventOn(ns, ns.name, 'Braked', /3 live objects in in-use-\d, and the brake is 0/);
  for (const name of names) t.ok(await isLive(cluster, 'Namespace', name), name);
  t.match((await json(all[0], 'approve', '--yes')).approved, [{ object: 'namespace/in-use-0' }]);
  await gone(cluster, 'Namespace', names[0]);
  t.ok(await isLive(cluster, 'Namespace', names[1]));
});

together('a pod lives out the lifetime that it was created with', async (t) => {
  const ns = await enforced({ 'default-ttl': '10m', brake: '0' });
  for (const object of [pod('own', set({ ttl: '10m' })), pod('brief', set({ ttl: '3s' }))]) await ns.create(object);
  const { stderr } = await ns.kubectl(['create', '-f', '-'], { input: pod('default') });
  const warned = Date.parse(/deleted at (\S+Z)/.exec(stderr)[1]);
  t.equal(warned, createdAt(await ns.get('Pod', 'default')) + 10 * MINUTE, 'its creator is told the time');
  for (const name of ['own', 'default']) {
    const end = createdAt(await seen(ns, 'Pod', name)) + 10 * MINUTE;
    t.same(await foretold(ns, `pod/${name}`), [end, end], name);
  }
  await gone(ns, 'Pod', 'brief');
});

together('a pod of two hours that is orphaned, with a ttl in its template, has two more', async (t) => {
  const ns = await enforced();
  await ns.create(replicaSet('web', { replicas: 1, podAnnotations: ours({ ttl: '1h' }) }));
  const { name } = (await outcomes.firstPodOf(ns, 'web')).metadata;
  const old = shifted(await inPhase(ns, name, 'Running'), -2 * HOUR);
  await putStored(cluster.store, old);
  const orphan = () => ns.kubectl(['delete', 'replicaset/web', '--cascade=orphan']);
  await takesNotice(t, ns, ['Pod', name], (now) => now - createdAt(old), orphan);
  noticed.push([ns, name]);
});

for (const [change, options, words, input] of [
  ['is labelled scratch', set({ 'scratch-ttl': '1h' }, UNSTARTED), 'label pod/old kube-tether.io/scratch=run'],
  [
    'is in a namespace that gets a scratch-ttl',
    { ...SCRATCH, ...UNSTARTED },
    'annotate namespace NAME kube-tether.io/scratch-ttl=1h',
  ],
  ['loses its ignore to a replace', set({ ttl: '1h', ignore: 'true' }), 'replace -f -', true],
]) {
  together(`a pod of two hours that ${change} has two more`, async (t) => {
    const ns = await enforced();
    const old = await agedPod(ns, 'old', 2 * HOUR, options);
    const { metadata, ...rest } = await ns.get('Pod', 'old');
    const manifest = input && { ...rest, metadata: { name: metadata.name, annotations: ours({ ttl: '1h' }) } };
    const edit = () => ns.kubectl(words.replace('NAME', ns.name).split(' '), { input: manifest });
    t.match(await takesNotice(t, ns, ['Pod', 'old'], (now) => now - createdAt(old), edit), 'brings forward the end of');
    noticed.push([ns, 'old']);
  });
}

together('scan gives the time too, and lowering expiry-notice is how to hurry', async (t) => {
  const ns = await enforced();
  await agedPod(ns, 'shell', 3 * DAY, UNSTARTED);
  await must(ns.kubectl, 'label pod/shell kube-tether.io/scratch=run');
  const end = markOf(await once(ns, 'Pod', 'shell', (each) => markOf(each, 'expires')), 'expires');
  t.match((await json(ns, 'scan')).findings, [{ leak: 'abandoned', object: 'pod/shell', why: end }]);
  await annotate(cluster, 'Namespace', ns.name, { 'expiry-notice': '2s' });
  await gone(ns, 'Pod', 'shell');
});

together('a keep-until that runs out ends it then, and a ttl that is typed is obeyed', async (t) => {
  const ns = await enforced();
  const old = await agedPod(ns, 'typed', 2 * HOUR);
  await annotate(ns, 'Pod', 'typed', { ttl: `${outcomes.secondsEndingSoon(old, 5)}s` });
  await ns.create(pod('kept', set({ ttl: '1s', 'keep-until': new Date(Date.now() + 15_000).toISOString() })));
  const until = Date.parse(markOf(await seen(ns, 'Pod', 'kept'), 'keep-until'));
  await Promise.all([gone(ns, 'Pod', 'typed'), gone(ns, 'Pod', 'kept')]);
  const deletedAt = +new Date(service.logs.find(({ object, action }) => object === 'pod/kept' && action).time);
  t.ok(deletedAt >= until - 1000);
  t.notMatch(JSON.stringify(await ns.list('Event')), 'this notice');
});

together('an object that is restored with a ttl that has passed is admitted, if something keeps it', async (t) => {
  const ns = await enforced();
  const restore = (name, more) =>
    ns.kubectl(['create', '-f', '-'], { input: pod(name, set({ ttl: '2020-01-01', ...more })) });
  t.match(await restore('plain'), { code: 1, stderr: /already passed/ });
  t.match(await restore('kept', { 'keep-until': '2099-01-01' }), { code: 0 });
  t.match(await restore('ignored', { ignore: 'true' }), { code: 0 });
  await laterDeadline(ns, 3);
  t.ok((await isLive(ns, 'Pod', 'kept')) && (await isLive(ns, 'Pod', 'ignored')));
});

together('what is in a Namespace keeps it only for as long as the ceilings allow', async (t) => {
  const ns = await enforced({ ttl: '1h', ceilings: 'ttl=2d' });
  const inside = await ns.create(deployment('web', set({ 'keep-until': 'forever' }, { replicas: 0 })));
  const end = createdAt(inside) + 2 * DAY;
  t.same(await foretold(ns, `namespace/${ns.name}`), [end, end]);
  await annotate(cluster, 'Namespace', ns.name, { ceilings: 'ttl=1s', ttl: '30s', 'expiry-notice': '1s' });
  await gone(cluster, 'Namespace', ns.name);
});

await Promise.all(running);
t.jobs = 1;

await t.test('with no setting, the brake holds 26 that a change ends early, and none that were born so', async (t) => {
  const [mistaken, busy] = await Promise.all([enforced(), enforced({ 'default-ttl': '5s' })]);
  const idle = { podSpec: { schedulerName: 'nobody' } };
  for (const ns of [mistaken, busy]) await inBatches(26, (index) => ns.create(pod(`pod-${index}`, idle)));
  await annotate(cluster, 'Namespace', mistaken.name, { 'default-ttl': '5s', 'expiry-notice': '1s' });
  await eventOn(mistaken, 'pod-0', 'Braked', /26 live objects .* the brake is 25/);
  await eventually('the turnover to go', async () => (await busy.list('Pod')).length === 0);
  t.equal((await mistaken.list('Pod')).length, 26);
  await mistaken.kubectl(['delete', 'pods', '--all']);
});

await t.test('a new brake: 3 lets none of ten go while the watch of Namespaces lags', async (t) => {
  const ns = await enforced({ 'expiry-notice': '1s' });
  await inBatches(10, (index) => ns.create(pod(`shell-${index}`, SCRATCH)));
  for (let index = 0; index < 10; index++) await seen(ns, 'Pod', `shell-${index}`);
  const lag = proxy.holdEvents('namespaces');
  await annotate(cluster, 'Namespace', ns.name, { brake: '3' });
  await must(ns.kubectl, 'annotate pods --all kube-tether.io/scratch-ttl=1s');
  for (let index = 0; index < 10; index++) await eventOn(ns, `shell-${index}`, 'Braked', /the brake is 3/);
  lag.release();
  await laterDeadline(ns, 2);
  t.equal((await ns.list('Pod', { labelSelector: 'kube-tether.io/scratch' })).length, 10);
  await ns.kubectl(['delete', 'pods', '--all', '--now']);
});

await t.test('as time goes by', async (t) => {
  const month = await agedNamespace('month', 30 * DAY);
  await annotate(cluster, 'Namespace', month.name, { 'idle-ttl': '1m' });
  const monthEnds = await expiryOf(cluster, 'Namespace', month.name);
  const ns = await enforced({ 'scratch-ttl': 'never' });
  const containers = [{ name: 'main', image: IMAGE, stdin: true }];
  const clients = [];
  for (const [name, ttl] of Object.entries({ shell: '15m', brief: '3s' })) {
    await agedPod(ns, name, DAY, { ...SCRATCH, podSpec: { containers } });
    clients.push(startClient(t, ns, kubectlOf(cluster), ['attach', '-i', name]));
    await once(ns, 'Pod', name, (each) => markOf(each, 'last-used'));
    await annotate(ns, 'Pod', name, { 'detached-ttl': ttl });
    await seen(ns, 'Pod', name);
  }

  /** A new process takes the cluster's time as it finds it, so to it this is no jump. */
  async function moveTo(time) {
    await service.stop();
    proxy.dateShiftMs = time - Date.now();
    cluster.node.kubelet.now = () => Date.now() + proxy.dateShiftMs;
    await service.restart();
    const control = await enforced({ 'expiry-notice': '1s' });
    await control.create(
      pod('control', set({ 'finished-ttl': '1s' }, { command: ['true'], podSpec: { restartPolicy: 'Never' } })),
    );
    await gone(control, 'Pod', 'control');
  }
  const left = () => Promise.all(noticed.map(([home, name]) => isLive(home, 'Pod', name)));
  const ends = await Promise.all(noticed.map(([home, name]) => expiryOf(home, 'Pod', name)));

  await moveTo(Math.min(...ends) - MINUTE);
  t.same(await left(), [true, true, true, true], 'the pods of two hours stay until their time');
  await moveTo(monthEnds - MINUTE);
  await eventually('them to go', async () => !(await left()).includes(true));
  t.ok(await isLive(cluster, 'Namespace', month.name), 'the Namespace of a month stays for 24 hours');
  await moveTo(monthEnds + DAY);
  await gone(cluster, 'Namespace', month.name);

  t.ok(await isLive(ns, 'Pod', 'shell'), 'the shell is three days old, and has had detached-ttl for two');
  await Promise.all(clients.map((client) => client.end('SIGKILL')));
  await t.resolves(gone(ns, 'Pod', 'brief'), 'its twin goes 3 s after its client');
  // The shell's kubelet is read every three minutes, and by a new leader at once.
  await service.restart();
  const since = markOf(await once(ns, 'Pod', 'shell', (each) => markOf(each, 'detached-since')), 'detached-since');
  const { report } = await tetherJson(['plan', '-n', ns.name], { KUBECONFIG: proxy.kubeconfigFor(cluster.kubeconfig) });
  const { at } = report.actions.find(({ object }) => object === 'pod/shell');
  t.equal(Date.parse(at) - Date.parse(since), 15 * MINUTE, 'the shell has 15 minutes once its client has left');
});
