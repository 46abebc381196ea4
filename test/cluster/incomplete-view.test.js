// What of test/quick can be brought about on a real control plane.
import t from 'tap';
import { PAUSE_MAP } from '#dist/src/features/brake/pause.js';
import { LABELS, NAME } from '#dist/src/model/names.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { configMap, job, pod, startCluster, startService, waitFor } from '../support/index.js';
import { claim, defineKind, releaseWith } from '../support/named-kinds.js';
import {
  annotate,
  conditionOf,
  eventOn,
  eventsOn,
  eventually,
  gone,
  isLive,
  laterDeadline,
  NOWHERE,
  once,
  ours,
  set,
} from '../support/outcomes.js';
import { tether } from '../support/tether.js';
import { FAST_CONTROLLERS, runningPods } from '../support/trees.js';

t.setTimeout(600_000);
const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
const lifetimeKinds = ['namespaces', 'persistentvolumeclaims', 'widgets.example.com', 'gadgets.silent.example.com'];
const { args, kubeconfig } = await releaseWith(cluster, { lifetimeKinds });
const proxy = await startFaultProxy(t, cluster, { kubeconfig });
const service = await startService(t, cluster, { args, kubeconfig: proxy.kubeconfig });
const control = await cluster.namespace({ mode: 'enforce' });

const KEPT = { 'keep-until': 'forever' };
const SOON = { ttl: '3s', 'expiry-notice': '1s' };
const enforced = (settings = {}, more) => cluster.namespace({ mode: 'enforce', annotations: ours(settings), ...more });
const optIn = (ns) => cluster.patch('Namespace', ns.name, { metadata: { labels: { [LABELS.mode]: 'enforce' } } });
const gate = () => {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: () => open() });
};

/** 'ended' once the object is deleted, or else the message of its Event with this reason. */
const fateOf = (ns, kind, name, reason = 'WaitingToSee') =>
  eventually(`the fate of ${name}`, async () =>
    (await isLive(ns, kind, name)) ? (await eventsOn(ns, name, reason))[0]?.message : 'ended',
  );

async function jobWithKeptPod(ns) {
  await ns.create(job('work', { ...set({ ttl: '1s' }), podAnnotations: ours(KEPT) }));
  await runningPods(ns, 'work', 1);
}

await t.test('a Namespace is kept by an object whose kind was defined a moment ago', async (t) => {
  const ns = await enforced();
  // The service's own looking again gets its answer from before.
  const late = gate();
  const { hits } = proxy.on(
    { path: '/apis' },
    faults.after(() => late),
    { times: 1 },
  );
  await waitFor('the service to have asked', () => hits[0]?.status);
  const widget = await defineKind(cluster, 'Widget', 'example.com');
  await ns.create(widget('db', set(KEPT)));
  await annotate(cluster, 'Namespace', ns.name, { ttl: new Date(Date.now() + 2000), 'expiry-notice': '1s' });
  await laterDeadline(control, 4);
  late.open();
  await laterDeadline(control, 3);
  t.ok(await isLive(cluster, 'Namespace', ns.name));
});

await t.test("while a named kind's API is silent, lifetimes wait and say so", async (t) => {
  const name = 'v1.silent.example.com';
  const spec = { group: 'silent.example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 };
  const nowhere = { insecureSkipTLSVerify: true, service: { namespace: 'default', name: 'absent' } };
  await cluster.create({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name },
    spec: { ...spec, ...nowhere },
  });
  await waitFor('the service to find it silent', () => service.logs.some(({ error }) => /does not answer/.test(error)));
  const ns = await enforced(SOON);
  t.match(await fateOf(ns, 'Namespace', ns.name), /"gadgets.silent.example.com" is not known: .* does not answer/);
  t.equal((await service.metrics()).sum('kube_tether_held_actions', { by: 'unseen' }), 1);
  await cluster.remove('APIService', name);
  await t.resolves(eventually('the Namespace to go', async () => !(await isLive(cluster, 'Namespace', ns.name))));
});

await t.test('after an opt-in, a Job waits for the list of pods', async (t) => {
  const ns = await cluster.namespace();
  await jobWithKeptPod(ns);
  const forbidden = proxy.on({ list: true, resource: 'pods', namespace: ns.name }, faults.status(403));
  await optIn(ns);
  t.match(await fateOf(ns, 'Job', 'work'), `It is held, since not all that is in ${ns.name} has been listed`);
  forbidden.remove();
  await once(ns, 'Job', 'work', ({ metadata }) => /"keep":null/.test(metadata.annotations['kube-tether.io/terms']));
  t.ok(await isLive(ns, 'Job', 'work'));
});

await t.test('a namespace that is made again while its watch lags is fetched', async (t) => {
  const { name } = await cluster.namespace();
  await laterDeadline(await enforced(), 1);
  const lag = proxy.holdEvents('namespaces');
  await cluster.remove('Namespace', name);
  await gone(cluster, 'Namespace', name);
  const ns = await enforced({}, { name });
  await jobWithKeptPod(ns);
  await laterDeadline(control, 1);
  lag.release();
  await laterDeadline(control, 3);
  t.ok(await isLive(ns, 'Job', 'work'));
});

await t.test('under a ceiling, a claim that has just been mounted stays', async (t) => {
  const ns = await enforced({ 'default-ttl': 'pvc=1h', ceilings: 'ttl=3s', 'expiry-notice': '1s' });
  const lag = proxy.holdEvents('pods', ({ object }) => object.metadata.namespace === ns.name);
  t.teardown(lag.release);
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'mounted' } }];
  await ns.create(pod('app', { podSpec: { volumes } }));
  for (const name of ['mounted', 'idle']) await ns.create(claim(name, set({ ttl: 'never' })));
  await gone(ns, 'PersistentVolumeClaim', 'idle');
  await laterDeadline(control, 1);
  t.ok(await isLive(ns, 'PersistentVolumeClaim', 'mounted'));
});

await t.test('a fail that becomes a report during the last reads is a report', async (t) => {
  const ns = await enforced({ 'pending-timeout': '1s', 'pending-action': 'fail' });
  async function onlyReport() {
    await annotate(cluster, 'Namespace', ns.name, { 'pending-action': 'report' });
    const marker = await enforced({ ttl: '1h' });
    await eventOn(marker, marker.name, 'TtlSet');
  }
  proxy.on({ method: 'GET', resource: 'namespaces', name: ns.name }, faults.after(onlyReport), { times: 1 });
  await ns.create(pod('stuck', { podSpec: NOWHERE }));
  t.equal((await once(ns, 'Pod', 'stuck', conditionOf)).status.phase, 'Pending');
});

await t.test('a pause between the two writes of a fail holds the second', async (t) => {
  const ns = await enforced({ 'image-timeout': '1s' });
  // Not by the command: the service waits only so long for the answer that is held meanwhile.
  const pause = () =>
    cluster.create({ ...configMap(PAUSE_MAP, { namespace: NAME }), data: { [`namespace.${ns.name}`]: '{}' } });
  proxy.on({ method: 'PATCH', subresource: 'status', namespace: ns.name }, faults.after(pause), { times: 1 });
  await ns.create(pod('stuck', { image: 'unreachable.invalid/app:1' }));
  const isCutShort = async () => (await ns.get('Pod', 'stuck')).spec.activeDeadlineSeconds;
  await eventually('an outcome', async () => (await isCutShort()) ?? (await eventsOn(ns, 'stuck', 'Paused'))[0]);
  t.notOk(await isCutShort());
  await tether(['resume', '-n', ns.name, '--yes'], cluster.env);
  await t.resolves(eventually('the fail to go on', isCutShort));
});
