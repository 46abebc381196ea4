import t from 'tap';
import { CERTIFICATE_SECRET, FINALIZER, NAME } from '#dist/src/model/names.js';
import { jobCondition, NO_ACCOUNT, ONCE } from '../support/batch.js';
import * as build from '../support/index.js';
import { serviceMay } from '../support/named-kinds.js';
import * as outcomes from '../support/outcomes.js';
import { buildReleased } from '../support/released.js';
import { MAIN, tether, tetherJson } from '../support/tether.js';
import { isHeld, pinOnePod, runningTree } from '../support/trees.js';

const { configMap, deployment, job, pod } = build;
const { annotate, eventOn, eventually, gone, inPhase, isLive, laterDeadline, markOf, NOWHERE, once, ours, set } =
  outcomes;
const DAY_MS = 86_400_000;

t.setTimeout(600_000);
const [released, cluster] = await Promise.all([buildReleased(t), build.startCluster(t)]);
const kubeconfig = await build.serviceKubeconfig(cluster, NAME, released.manifest);
const own = cluster.in(NAME);

// The release would deny some of these values, so they are stored before it starts.
const stored = await cluster.namespace({ mode: 'enforce' });
const defaults = await cluster.namespace({
  mode: 'enforce',
  annotations: ours({ 'default-ttl': '1s', 'pending-action': 'fail-fast', 'pending-timeout': '1s' }),
});
const capped = await cluster.namespace({ mode: 'enforce', annotations: ours({ ceilings: 'ttl=1s, ignore=false' }) });
const ending = (command) => ({ command: [command], podSpec: ONCE });
const scratch = { labels: ours({ scratch: 'run' }) };

/** Each would go at once if it were made under this build. */
const ONCE_VOID = [
  [stored, pod('date', set({ ttl: '2020-01-01' }))],
  [stored, pod('no-colons', set({ ttl: '2020-01-01T000000Z' }))],
  [stored, deployment('idle', set({ 'idle-ttl': '1s' }))],
  [stored, job('complete', set({ 'job-ttl': '1s' }, ending('true')))],
  [stored, pod('failed', set({ 'failed-ttl': '1s' }, ending('false')))],
  [stored, deployment('scratch', set({ 'scratch-ttl': '1s', 'detached-ttl': '1s' }, scratch))],
  [defaults, pod('default')],
  [capped, pod('long', set({ ttl: '30d' }))],
  [capped, pod('ignored', set({ ttl: '1s', ignore: 'true' }))],
];
const UNTOUCHED = [
  [stored, deployment('labelled', set({ 'scratch-ttl': '1s' }, scratch))],
  [stored, configMap('unnamed', set({ ttl: '1s' }))],
  [defaults, job('podless', set({ ttl: 'never' }, { podSpec: NO_ACCOUNT }))],
  [defaults, pod('queued', set({ ttl: 'never' }, { podSpec: NOWHERE }))],
];
for (const [ns, object] of [...ONCE_VOID, ...UNTOUCHED]) await ns.create(object);
await jobCondition(stored, 'complete', 'Complete');
await inPhase(stored, 'failed', 'Failed');

const service = await build.startService(t, cluster, { kubeconfig, main: released.main, args: ['--settle', '1s'] });
const ns = await cluster.namespace({ mode: 'enforce' });
const deletions = await build.recordDeletions(t, ns);
const rival = (name) => pod(name, { labels: ours({ exclusive: 'migration' }) });
const leases = async () => (await own.list('Lease')).map(({ metadata }) => `${metadata.name} ${metadata.uid}`).sort();
const certificate = async () => (await own.get('Secret', CERTIFICATE_SECRET)).data;

/** Deletes a parent, one of whose pods cannot go yet. Gives the function that lets it, and checks the order. */
async function halfTearDown(kind, name) {
  const parent = await runningTree(ns, kind, name);
  const unpin = await pinOnePod(ns, name);
  await ns.remove(kind, name, { propagationPolicy: 'Background' });
  await eventOn(ns, name, 'TearingDown');
  return async (t) => {
    t.ok(isHeld(await ns.get(kind, name)), `${kind} ${name} is still held`);
    await unpin();
    t.same(await deletions.outlived(parent), [], 'and then goes after its pods');
  };
}

async function whatIsLeft() {
  const left = [];
  for (const [home, { kind, metadata }] of [...ONCE_VOID, ...UNTOUCHED]) {
    if (await isLive(home, kind, metadata.name)) left.push(metadata.name);
  }
  return left;
}
const ALL = [...ONCE_VOID, ...UNTOUCHED].map(([, { metadata }]) => metadata.name);

/** What the release stamps, and every later build has to leave as it is. */
async function stamps() {
  const objects = await Promise.all([
    ns.get('Deployment', 'web'),
    ns.get('Job', 'work'),
    ns.get('ConfigMap', 'bound'),
    ns.get('Pod', 'waiting'),
  ]);
  return objects.map(({ metadata: { finalizers, ownerReferences, annotations, labels } }) => ({
    finalizers,
    ownerReferences,
    annotations,
    labels,
  }));
}

let before;
let teardowns;
async function nothingIsLost(t) {
  await laterDeadline(ns, 2);
  t.same(await whatIsLeft(), ALL, 'nothing is deleted anew');
  t.strictSame(await stamps(), before.stamps, 'the stamps are as they were');
  t.strictSame(await certificate(), before.certificate, 'so is the certificate');
  t.same(await leases(), before.leases, 'and so are the Lease and the claim');
  await t.rejects(ns.create(rival('second')), /pod\/first holds the claim/);
}

await t.test('the release stamps, claims and begins to tear down', async (t) => {
  t.notOk(await serviceMay(cluster, 'use', 'securitycontextconstraints', 'security.openshift.io'), 'on its own rights');
  await runningTree(ns, 'Deployment', 'web', set({ ttl: '30d' }));
  await ns.create(job('work'));
  await ns.create(configMap('bound', set({ owner: 'deploy/web' })));
  await ns.create(configMap('early', set({ owner: 'deploy/late' })));
  await ns.create(pod('waiting', { podSpec: NOWHERE }));
  await ns.create(rival('first'));
  teardowns = await Promise.all([halfTearDown('Deployment', 'going'), halfTearDown('Job', 'leaving')]);
  teardowns.push(await halfTearDown('StatefulSet', 'lingering'));

  before = { stamps: await stamps(), certificate: await certificate(), leases: await leases() };
  t.match(before.stamps, [
    { finalizers: [FINALIZER] },
    { annotations: ours({ cascade: /./ }) },
    { ownerReferences: [{ name: 'web' }] },
    { annotations: ours({ 'pending-deadline': /./ }) },
  ]);
  t.match(before.leases, [/^claim-/, /^kube-tether /]);
  t.same(await whatIsLeft(), ALL, 'and leaves what it does not understand');
});

await t.test("this build takes over, on the release's rights", async (t) => {
  const upgradedAt = Date.now();
  await service.restart({ main: MAIN });
  await Promise.all(teardowns.splice(0, 2).map((finish) => finish(t)));

  for (const [home, { kind, metadata }] of ONCE_VOID) {
    const isSettled = (object) => !object || object.metadata.deletionTimestamp || markOf(object, 'expires');
    await eventually(`the notice of ${metadata.name}`, async () => isSettled(await home.get(kind, metadata.name)));
    const object = await home.get(kind, metadata.name);
    const expires = Date.parse(object && markOf(object, 'expires'));
    t.ok(expires >= upgradedAt + DAY_MS, `${metadata.name} gets a whole notice`);
  }
  t.match((await eventOn(stored, 'complete', 'ExpiresSoon')).message, /when its job-ttl and this notice are over/);
  const { report } = await tetherJson(['plan', '-n', defaults.name, '--within', '23h'], cluster.env);
  t.same(
    report.actions.filter(({ action }) => action !== 'report'),
    [],
    'plan knows of the notice too',
  );
  const bound = await once(ns, 'ConfigMap', 'bound', (object) => markOf(object, 'bound-to'));
  t.equal(
    markOf(bound, 'bound-to'),
    bound.metadata.ownerReferences[0].uid,
    "the release's reference is marked as ours",
  );
  Object.assign(before.stamps[2].annotations, ours({ 'bound-to': markOf(bound, 'bound-to') }));
  await nothingIsLost(t);
  t.notOk((await defaults.get('Job', 'podless')).status.conditions, 'and nothing is failed anew');

  await ns.create(deployment('late', { replicas: 0 }));
  await once(ns, 'ConfigMap', 'early', ({ metadata }) => metadata.ownerReferences);
  await ns.create(job('asked', set({ 'job-ttl': '1s' }, ending('true'))));
  await gone(ns, 'Job', 'asked');
});

await t.test('a pause works on those rights', async (t) => {
  t.match(await tether(['pause', '-n', ns.name], cluster.env), { code: 0, stderr: '' });
  await ns.create(pod('paused', set({ ttl: '2s' })));
  await eventOn(ns, 'paused', 'Paused');
  t.ok(await isLive(ns, 'Pod', 'paused'));
  t.match(await tether(['resume', '-n', ns.name, '--yes'], cluster.env), { code: 0 });
  await gone(ns, 'Pod', 'paused');
  t.same(
    service.logs.filter((entry) => /forbidden/i.test(JSON.stringify(entry)) && !/podless/.test(entry.msg)),
    [],
    'and no request was refused',
  );
});

await t.test('the release takes over again', async (t) => {
  teardowns.push(await halfTearDown('Deployment', 'returning'));
  await service.restart({ main: released.main });
  await Promise.all(teardowns.map((finish) => finish(t)));
  await nothingIsLost(t);

  await ns.remove('Pod', 'first');
  await gone(ns, 'Pod', 'first');
  await t.resolves(ns.create(rival('second')), 'the claim is freed');
  await annotate(ns, 'Deployment', 'web', { ttl: new Date(Date.now() + 2000).toISOString() });
  await gone(ns, 'ConfigMap', 'bound');
  t.equal(service.stderr, '');
});
