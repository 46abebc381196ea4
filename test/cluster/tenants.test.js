// What the commands tell somebody who has one namespace.
import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { jobCondition, NO_ACCOUNT, ONCE } from '../support/batch.js';
import { deployment, IMAGE, job, pod, startCluster, startService, UNREACHABLE_IMAGE } from '../support/index.js';
import { releaseWith } from '../support/named-kinds.js';
import { annotate, eventOn, eventually, firstPodOf, gone, inPhase, once, set } from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { tether, tetherJson } from '../support/tether.js';
import { runningTree } from '../support/trees.js';

t.setTimeout(300_000);
const cluster = await startCluster(t, { users: [{ name: 'tenant' }] });
await startService(t, cluster, await releaseWith(cluster, {}));
await once(cluster.in(NAME), 'Lease', NAME, ({ spec }) => spec.holderIdentity);
const shop = await cluster.namespace({ mode: 'enforce' });
await grant(cluster, 'tenant', [{ verbs: ['get', 'list'], resources: ['*'] }], shop.name);
const tenant = cluster.as('tenant').env;

await t.test("status -n takes a tenant's namespace for what it is", async (t) => {
  await cluster.namespace({ mode: 'enforce' });
  const { code, stdout } = await tether(['status', '-n', shop.name], cluster.env);
  t.match({ code, stdout }, { code: 0, stdout: /^kube-tether is working\.[^]*Managed namespaces \(1\)/ });
  const own = await tetherJson(['status', '-n', shop.name], tenant);
  t.match(own.report, { working: null, namespace: NAME, namespaces: [{ name: shop.name }] }, 'who may not probe it');
  t.same([own.report.checks.filter(({ result }) => result === 'failed'), own.report.unread], [[], []]);
  t.match(await tether(['status', '-n', 'default'], cluster.env), { code: 0, stdout: 'default is not managed' });
  t.match(await tether(['status', '-n', 'typo'], cluster.env), { code: 1, stderr: 'there is no namespace typo' });
  t.match((await tetherJson(['status', '-n', NAME], cluster.env)).report.namespaces, { length: 2 });
});

await t.test('nodes are missed only where one matters', async (t) => {
  const run = (...args) => tether([...args, '-n', shop.name], tenant);
  await shop.create(deployment('idle', { replicas: 0 }));
  for (const command of ['scan', 'plan']) t.match(await run(command), { code: 0, stderr: /^$/ }, command);
  await runningTree(shop, 'Deployment', 'web');
  await shop.create(pod('stuck', { image: UNREACHABLE_IMAGE }));
  await once(shop, 'Pod', 'stuck', ({ spec }) => spec.nodeName);
  t.match(await run('explain', 'deploy/web'), { code: 0, stderr: /^$/ });
  t.match(await run('explain', 'pod/stuck'), { code: 2, stderr: 'Could not read nodes: forbidden' });
});

await t.test('scan advises no delete of what a keep-until keeps', async (t) => {
  const ns = await cluster.namespace({
    annotations: set({ 'scratch-ttl': '1s', 'pending-timeout': '1s' }).annotations,
  });
  const containers = [{ name: 'shell', image: IMAGE, stdin: true }];
  await ns.create(pod('shell', { podSpec: { containers } }), { fieldManager: 'kubectl-run' });
  await ns.create(pod('done', { command: ['true'], podSpec: ONCE }));
  await ns.create(pod('lonely', set({ owner: 'deploy/absent' })));
  await ns.create(job('complete', { command: ['true'] }));
  await ns.create(job('stuck', { image: UNREACHABLE_IMAGE }));
  await ns.create(job('podless', { podSpec: NO_ACCOUNT }));
  await runningTree(ns, 'Deployment', 'web', { replicas: 1 });
  await runningTree(ns, 'ReplicationController', 'old', { replicas: 1 });
  for (const [kind, name] of [
    ['Deployment', 'web'],
    ['ReplicationController', 'old'],
  ]) {
    await ns.remove(kind, name, { propagationPolicy: 'Orphan' });
    await gone(ns, kind, name);
  }
  await Promise.all([inPhase(ns, 'done', 'Succeeded'), jobCondition(ns, 'complete', 'Complete')]);
  await Promise.all([eventOn(ns, 'podless', 'FailedCreate'), firstPodOf(ns, 'stuck')]);
  const findings = async () => (await tetherJson(['scan', '-n', ns.name], cluster.env)).report.findings;
  const deleting = async () => (await findings()).filter(({ command }) => / delete /.test(command));
  await eventually('eight findings that advise a delete', async () => (await deleting()).length === 8);

  // On the pods: it also keeps what they would go with.
  for (const { metadata } of await ns.list('Pod'))
    await annotate(ns, 'Pod', metadata.name, { 'keep-until': 'forever' });
  await annotate(ns, 'Job', 'podless', { 'keep-until': '2040-01-01' });
  t.match(await findings(), {
    length: 2,
    0: {
      leak: 'stuck',
      why: /cannot pull.*The keep-until of pod\/stuck-\w+ keeps job\/stuck$/,
      command: /describe .*job\/stuck/,
    },
    1: { leak: 'podless', why: /keeps job\/podless until 2040-01-02T00:00:00Z$/, command: /describe/ },
  });
  await annotate(ns, 'Pod', 'done', { 'keep-until': '2020-01-01' });
  t.match(await deleting(), { length: 1, 0: { command: /pod\/done$/ } }, 'one that has run out keeps nothing');
});
