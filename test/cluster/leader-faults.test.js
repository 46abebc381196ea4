import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { EventRecorder, MAX_BACKLOG } from '#dist/src/kube/events.js';
import { LABELS } from '#dist/src/model/names.js';
import { trim } from '#dist/src/model/trim.js';
import { createLogger } from '#dist/src/telemetry/logger.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { pod, serviceKubeconfig, startCluster, startService, waitFor } from '../support/index.js';
import {
  annotate,
  eventOn,
  eventsOn,
  gone,
  isLive,
  ours,
  secondsEndingSoon,
  watchCaughtUp,
} from '../support/outcomes.js';
import { FAST_CONTROLLERS } from '../support/trees.js';

t.setTimeout(600_000);
// Without the cluster's own collector of pods, only we remove one whose node is missing.
const controllerManagerFlags = [...FAST_CONTROLLERS, '--controllers=*,-pod-garbage-collector-controller'];
const cluster = await startCluster(t, { controllerManagerFlags });
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig, args: ['--node-quarantine', '5m'] });

const withTtl = (name, ttl) => pod(name, { annotations: ours({ ttl }) });
const optOut = (ns) => cluster.patch('Namespace', ns.name, { metadata: { labels: { [LABELS.mode]: 'off' } } });
const logged = (message) => service.logs.filter(({ msg }) => msg === message);

/** Resolves once a later delete has been made, which an earlier one that was waiting would have preceded. */
async function laterDelete() {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.create(withTtl('control', '1s'));
  await gone(ns, 'Pod', 'control');
}

await t.test('a delete that meets a Retry-After is decided again', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const busy = proxy.on({ method: 'DELETE', namespace: ns.name }, faults.status(429, { retryAfter: 8 }), { times: 1 });
  await ns.create(withTtl('spared', '1s'));
  await waitFor('the 429', () => busy.hits.length > 0);
  // Long enough for a retry to have begun. On a slower machine the test is weaker, and still passes.
  await sleep(1000);
  await optOut(ns);
  await laterDelete();
  t.ok(await isLive(ns, 'Pod', 'spared'));
});

await t.test('a leader that was frozen with a delete to make does not make it on waking', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const busy = proxy.on({ method: 'DELETE', namespace: ns.name }, faults.status(429, { retryAfter: 4 }));
  await ns.create(withTtl('spared', '1s'));
  await waitFor('the 429', () => busy.hits.length > 0);
  await sleep(1000);
  const terms = logged('leading').length;
  process.kill(service.pid, 'SIGSTOP');
  // Longer than a term lasts without a renewal.
  await Promise.all([optOut(ns), sleep(10_500)]);
  busy.remove();
  process.kill(service.pid, 'SIGCONT');
  await waitFor('a new term', () => logged('leading').length > terms);
  await laterDelete();
  t.ok(await isLive(ns, 'Pod', 'spared'));
});

await t.test('a delete is called off by an opt-out that comes while its reads are answered', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  // So that admission knows the namespace, and the read that is held is the leader's.
  await watchCaughtUp(cluster, pod);
  let answered;
  const optOutUnseen = async () => {
    await optOut(ns);
    // Its namespace is the later one on the same watch.
    await watchCaughtUp(cluster, pod);
    answered = true;
  };
  proxy.on({ method: 'GET', resource: 'namespaces', name: ns.name }, faults.after(optOutUnseen), { times: 1 });
  await ns.create(withTtl('spared', '1s'));
  await waitFor('the late answer', () => answered);
  await laterDelete();
  t.ok(await isLive(ns, 'Pod', 'spared'));
});

await t.test("timers follow a correction of the API server's clock, and no wait ends early", async (t) => {
  const [ns, patient] = await Promise.all(
    ['2s', '1h'].map((notice) =>
      cluster.namespace({ mode: 'enforce', annotations: ours({ 'expiry-notice': notice }) }),
    ),
  );
  t.teardown(() => (proxy.dateShiftMs = 0));
  proxy.dateShiftMs = -600_000;
  const from = proxy.requests.length;
  await waitFor(
    'two renewals of the Lease',
    () =>
      proxy.requests.slice(from).filter(({ method, resource }) => method === 'PATCH' && resource === 'leases').length >=
      2,
  );
  await ns.create(pod('ghost', { podSpec: { nodeName: 'no-such-node' } }));
  for (const each of [patient, ns]) await each.create(withTtl('brief', '5s'));
  await eventOn(ns, 'brief', 'TtlSet');
  await waitFor('the pod to run', async () => (await ns.get('Pod', 'brief')).status.phase === 'Running');
  await watchCaughtUp(cluster, pod);
  t.ok(await isLive(ns, 'Pod', 'brief'), 'by the wrong clock it has ten minutes left');

  proxy.dateShiftMs = 0;
  await t.resolves(waitFor('the ttl to end', async () => !(await isLive(ns, 'Pod', 'brief')), { timeout: 30_000 }));
  await ns.patch('Pod', 'ghost', { metadata: { labels: { noticed: 'again' } } });
  await laterDelete();
  t.ok(await isLive(ns, 'Pod', 'ghost'), "the jump does not count towards a node's quarantine");
  const { metadata } = await patient.get('Pod', 'brief');
  const putOff = Date.parse(metadata.annotations['kube-tether.io/expires']) - Date.parse(metadata.creationTimestamp);
  t.ok(Math.abs(putOff - 605_000) < 5000, `with a longer notice, the jump puts the end off: ${putOff} ms`);
});

await t.test('an Event that was dropped is written when it is recorded again', async (t) => {
  const ns = await cluster.namespace();
  const own = await startFaultProxy(t, cluster);
  const client = new KubeClient({ kubeconfig: own.kubeconfig });
  const stop = new AbortController();
  t.teardown(() => (stop.abort(), client.close()));
  // As in the service, so that the backlog is not sent once the test is over.
  const guarded = client.guardedBy(() => stop.signal.throwIfAborted());
  const events = new EventRecorder({ client: guarded, log: createLogger('silent'), signal: stop.signal });
  const object = trim('Pod', await ns.create(pod('subject')));
  const record = (reason) => events.record(object, 'Normal', reason, 'text');
  const isWritten = async (reason) => (await eventsOn(ns, 'subject', reason)).length > 0;

  own.on({ body: /Once/ }, faults.status(503), { times: 1 });
  record('Once');
  await t.resolves(
    waitFor('the Event', () => isWritten('Once'), { timeout: 20_000 }),
    'a passing fault loses none',
  );

  own.on({ body: /Filler/ }, faults.status(409));
  for (let filler = 0; filler < MAX_BACKLOG + 100; filler++)
    events.record({ ...object, uid: 'other' }, 'Normal', 'Filler', `${filler}`);
  t.equal(record('Dropped'), true);
  t.equal(record('Dropped'), false, 'it is news only once');
  await waitFor('the Event', () => record('Dropped') || isWritten('Dropped'));
  t.ok(await isWritten('Dropped'));
});

await t.test('a reconciler that throws on one object stops nothing else', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await service.stop();
  const poison = await ns.create(pod('poison'));
  await ns.create(withTtl('stored', '1s'));
  await service.restart({
    env: { NODE_OPTIONS: `--import=${import.meta.resolve('../support/faulty-reconciler.js')}` },
  });
  await waitFor('the ttl to end', async () => !(await isLive(ns, 'Pod', 'stored')));
  for (let change = 0; change < 10; change++)
    await ns.patch('Pod', 'poison', { metadata: { labels: { change: `${change}` } } });
  await annotate(ns, 'Pod', 'poison', { ttl: `${secondsEndingSoon(poison)}s` });
  await gone(ns, 'Pod', 'poison');

  const { sum } = await service.metrics();
  t.equal(sum('kube_tether_watch_errors_total', { resource: 'pods' }), 0);
  t.ok(sum('kube_tether_reconciler_errors_total') >= 30);
  t.match(logged('a reconciler failed')[0], { namespace: ns.name, object: 'pod/poison', error: /poisoned/ });
  t.ok(logged('a reconciler failed').length < 10);
  t.equal(service.stderr, '');
});
