// Captures what a release stores: node test/support/capture-format.js FORMAT BUILT-CHECKOUT
// The checkout is of the release's commit, and built. upgrade.test.js says what becomes of each object.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { jobCondition, ONCE } from './batch.js';
import { must } from './command-line.js';
import { configMap, deployment, job, pod, serviceKubeconfig, startCluster, startService } from './index.js';
import * as outcomes from './outcomes.js';
import { mustRun } from './programs.js';
import { createAged } from './stored-objects.js';
import { pinOnePod, runningTree } from './trees.js';

const { annotate, eventOn, eventually, gone, inPhase, markOf, NOWHERE, once, ours, set } = outcomes;
const [format, checkout] = [Number(process.argv[2]), process.argv[3]];
const main = join(checkout, 'dist/cli/main.js');
const MONTH_MS = 30 * 86_400_000;
const SCRATCH = { labels: ours({ scratch: 'run' }) };
const KINDS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'Job', 'Pod', 'ConfigMap', 'Secret', 'Lease'];

t.setTimeout(600_000);
const cluster = await startCluster(t);
const homes = [];
const namespace = async (name, settings = {}) => {
  homes.push(name);
  return cluster.namespace({ name, mode: 'enforce', annotations: ours(settings) });
};
const old = (ns, object) => createAged(cluster, ns, object, MONTH_MS);
const tether = (...args) => mustRun(process.execPath, [main, ...args], { env: cluster.env });

// Format 1 passed over these, and would have denied some, so they are stored before it starts.
const unheeded = await namespace('unheeded');
await old(unheeded, pod('date', set({ ttl: '2020-01-01' })));
await old(unheeded, pod('no-colons', set({ ttl: '2020-01-01T000000Z' })));
await old(unheeded, deployment('idle', set({ 'idle-ttl': '1s' })));
await old(unheeded, deployment('scratch', set({ 'scratch-ttl': '1s', 'detached-ttl': '1h' }, SCRATCH)));
await old(unheeded, deployment('labelled', set({ 'scratch-ttl': '1s' }, SCRATCH)));
await unheeded.create(configMap('unnamed', set({ ttl: '1s' })));
await old(await namespace('defaults', { 'default-ttl': '1s' }), pod('default'));
const capped = await namespace('capped', { ceilings: 'ttl=1s, ignore=false' });
await old(capped, pod('long', set({ ttl: '90d' })));
await old(capped, pod('ignored', set({ ttl: '1s', ignore: 'true' })));
const finished = await namespace('finished', { ceilings: 'job-ttl=1s' });
await finished.create(job('complete', set({ 'job-ttl': '1d' }, { command: ['true'], podSpec: ONCE })));
await jobCondition(finished, 'complete', 'Complete');
if (format > 1) {
  // As an upgrade from format 1 leaves it, so that what that passed over gets its notice.
  await cluster.namespace({ name: NAME });
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: NAME }, spec: {} };
  await cluster.in(NAME).create(lease);
}

const manifest = readFileSync(join(checkout, 'manifests/kube-tether.yaml'), 'utf8');
const kubeconfig = await serviceKubeconfig(cluster, NAME, manifest);
const service = await startService(t, cluster, { kubeconfig, main, args: ['--settle=1s', '--cert-validity=3650d'] });

const ns = await namespace('stamped');
await runningTree(ns, 'Deployment', 'web', set({ ttl: '30d' }));
await ns.create(job('work'));
await ns.create(configMap('bound', set({ owner: 'deploy/web' })));
await ns.create(configMap('early', set({ owner: 'deploy/late' })));
await ns.create(pod('waiting', { podSpec: NOWHERE }));
await ns.create(pod('first', { labels: ours({ exclusive: 'migration' }) }));
await ns.create(pod('shell', SCRATCH));
await inPhase(ns, 'shell', 'Running');
await ns.kubectl(['exec', 'shell', '--', 'true']);
await once(ns, 'Pod', 'shell', (each) => markOf(each, 'last-used'));
for (const [kind, name] of Object.entries({ Deployment: 'going', Job: 'leaving', StatefulSet: 'lingering' })) {
  await runningTree(ns, kind, name);
  await pinOnePod(ns, name);
  await ns.remove(kind, name, { propagationPolicy: 'Background' });
  await eventOn(ns, name, 'TearingDown');
}

if (format > 1) {
  await old(ns, deployment('kept', set({ ttl: '1h', 'keep-until': 'forever' }, { replicas: 0 })));
  await once(ns, 'Deployment', 'kept', (each) => markOf(each, 'postponed-to'));
  await once(finished, 'Job', 'complete', (each) => markOf(each, 'expires'));

  await must(cluster.kubectl, 'create clusterrolebinding runners --clusterrole=edit --group=system:serviceaccounts');
  await ns.create(pod('runner', set({ 'creations-ttl': '1s' })));
  const { stdout } = await ns.kubectl(
    'create token default --bound-object-kind=Pod --bound-object-name=runner'.split(' '),
  );
  await must(ns.kubectl, `--token=${stdout.trim()} create -f -`, { input: pod('made') });

  const paused = await namespace('paused');
  await tether('pause', '-n', paused.name, '--reason=an incident');
  await paused.create(pod('due', set({ ttl: '2s' })));
  await eventOn(paused, 'due', 'Paused');

  const braked = await namespace('braked', { brake: '1' });
  for (const name of ['a', 'b']) await braked.create(pod(`approved-${name}`, set({ ttl: '2s' })));
  await eventOn(braked, 'approved-b', 'Braked');
  await tether('approve', '-n', braked.name, '--yes');
  await gone(braked, 'Pod', 'approved-b');
  for (const name of ['a', 'b']) await braked.create(pod(`held-${name}`, SCRATCH));
  await annotate(cluster, 'Namespace', braked.name, { 'scratch-ttl': '1s' });
  const bulletin = async () => markOf(await cluster.in(NAME).get('Lease', NAME), 'bulletin');
  await eventually('the brake to hold both', async () => JSON.parse(await bulletin()).braked?.braked === 2);
}

// Killed, as a release that is stopped takes what only its leader knew off the Lease.
await service.kill();
const objects = [];
for (const kind of ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'])
  objects.push(await cluster.get(kind, NAME));
for (const name of [NAME, ...homes]) {
  objects.push(await cluster.get('Namespace', name));
  for (const kind of KINDS) objects.push(...(await cluster.in(name).list(kind)));
}
const lines = objects
  .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
  .map((each) => JSON.stringify(each));
const text = `{"capturedAt":"${new Date().toISOString()}","objects":[\n${lines.join(',\n')}\n]}\n`;
writeFileSync(new URL(`../fixtures/formats/${format}.json`, import.meta.url), text);
t.ok(lines.length > homes.length, `captured ${lines.length} objects`);
