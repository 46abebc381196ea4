import { readFileSync } from 'node:fs';
import t from 'tap';
import {
  deployment,
  deploymentConfig,
  IMAGE,
  recordDeletions,
  replicationController,
  startService,
} from '../support/index.js';
import { must } from '../support/command-line.js';
import { chartOf } from '../support/manifest-chart.js';
import {
  annotate,
  eventOn,
  firstPodOf,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  markOf,
  once,
  ours,
  secondsEndingSoon,
} from '../support/outcomes.js';
import { nodeCluster } from './harness/index.js';

const PREVIEW = readFileSync(
  new URL('../../manifests/examples/preview-environment.yaml', import.meta.url),
  'utf8',
).replace('busybox:1', IMAGE);
const OWNED_KINDS = ['Service', 'ConfigMap'];

const cluster = await nodeCluster(t);
if (!(await cluster.get('CustomResourceDefinition', 'deploymentconfigs.apps.openshift.io'))) {
  await cluster.installDeploymentConfigs();
}
await startService(t, cluster);

const enforced = (settings = {}) => cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
const ownersOf = ({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? [];
const boundTo = (ns, kind, name, owner) => once(ns, kind, name, (each) => ownersOf(each).join() === owner.metadata.uid);

/** Shortens a parent's ttl, and checks that it goes then, after its pods. */
async function assertExpires(t, ns, deletions, parent) {
  const { name, creationTimestamp } = parent.metadata;
  // The last file's Lease may still be running out, and a ttl that the leader first finds near its end gets a notice.
  await once(ns, parent.kind, name, (each) => markOf(each, 'terms'));
  const seconds = secondsEndingSoon(parent, 5);
  await annotate(ns, parent.kind, name, { ttl: `${seconds}s` });
  const due = new Date(Date.parse(creationTimestamp) + seconds * 1000);
  await eventOn(ns, name, 'TtlSet', new RegExp(`will be deleted at ${due.toISOString().replace('.000', '')}`));
  t.same(await deletions.outlived(parent), [], 'no pod outlived it');
  t.equal(deletions.podsOf(parent).length, 1);
  t.ok(new Date((await eventOn(ns, name, 'TtlExpired')).firstTimestamp) >= due, 'not before its time');
}

const INSTALLERS = {
  apply: (t, ns) => must(ns.kubectl, 'apply -f -', { input: PREVIEW }),
  'server-side apply': (t, ns) => must(ns.kubectl, 'apply --server-side -f -', { input: PREVIEW }),
  'Helm 4': (t, ns) => must(ns.helm, `install preview ${chartOf(t, PREVIEW)}`),
  'Helm 3': (t, ns) => must(ns.helm3, `install preview ${chartOf(t, PREVIEW)}`),
};

t.jobs = 30;

t.test('under auto-owner: all, deleting a Deployment takes what expose and autoscale made', async (t) => {
  const [ns, onDefaults] = await Promise.all([enforced({ 'auto-owner': 'all' }), enforced()]);
  const warnings = [];
  for (const where of [ns, onDefaults]) {
    await must(where.kubectl, `create deployment web --image=${IMAGE}`);
    warnings.push(await must(where.kubectl, 'expose deployment web --port=80'));
    warnings.push(await must(where.kubectl, 'autoscale deployment web --max=2'));
  }
  t.match(warnings, [
    /service\/web will be deleted with deployment\/web/,
    /autoscaler\/web will be deleted/,
    /^$/,
    /^$/,
  ]);
  await inPhase(ns, (await firstPodOf(ns, 'web')).metadata.name, 'Running');
  await must(ns.kubectl, 'delete deployment web');
  await Promise.all([gone(ns, 'Service', 'web'), gone(ns, 'HorizontalPodAutoscaler', 'web')]);
  t.equal((await ns.kubectl(['get', 'all', '-o', 'name'])).stdout, '');
  t.same(ownersOf(await onDefaults.get('Service', 'web')), []);
});

for (const [tool, install] of Object.entries(INSTALLERS)) {
  t.test(`${tool}: nothing is guessed onto it, and the preview environment removes itself`, async (t) => {
    const ns = await enforced({ 'auto-owner': 'all' });
    const deletions = await recordDeletions(t, ns);
    t.notMatch(await install(t, ns), /kube-tether/);
    await must(ns.kubectl, 'expose deployment preview --name=extra --port=80');
    await must(ns.kubectl, 'autoscale deployment preview --name=extra --max=2');
    for (const kind of ['Service', 'HorizontalPodAutoscaler']) t.same(ownersOf(await ns.get(kind, 'extra')), [], kind);

    const preview = await ns.get('Deployment', 'preview');
    for (const kind of OWNED_KINDS) await boundTo(ns, kind, 'preview', preview);
    await inPhase(ns, (await firstPodOf(ns, 'preview')).metadata.name, 'Running');
    await assertExpires(t, ns, deletions, preview);
    for (const kind of OWNED_KINDS) await gone(ns, kind, 'preview');
  });
}

t.test('nothing is guessed for a Service that apply or Helm made', async (t) => {
  const ns = await enforced({ 'auto-owner': 'all' });
  await must(ns.kubectl, `create deployment web --image=${IMAGE} --replicas=0`);
  const { stdout } = await ns.kubectl(
    'expose deployment web --port=80 --name=NAME --dry-run=client -o yaml'.split(' '),
  );
  await must(ns.kubectl, 'apply -f -', { input: stdout.replace('NAME', 'applied') });
  await must(ns.helm, `install web ${chartOf(t, stdout.replace('NAME', 'charted'))}`);
  await must(ns.kubectl, 'expose deployment web --port=80 --name=typed');
  const owned = (await ns.list('Service')).map((each) => [each.metadata.name, ownersOf(each).length]);
  t.same(Object.fromEntries(owned), { applied: 0, charted: 0, typed: 1 });
});

t.test('a DeploymentConfig goes at its ttl, with its ReplicationController and pod', async (t) => {
  const ns = await enforced();
  const deletions = await recordDeletions(t, ns);
  await must(ns.oc, 'create -f -', { input: deploymentConfig('app', { annotations: ours({ ttl: '1h' }) }) });
  const config = await ns.get('DeploymentConfig', 'app');
  const rollout = await ns.create(replicationController('app-1', { owner: config }));
  await inPhase(ns, (await firstPodOf(ns, 'app-1')).metadata.name, 'Running');
  // Its own controller would confirm that it has seen the delete.
  const confirmed = once(ns, 'DeploymentConfig', 'app', ({ metadata }) => metadata.deletionTimestamp).then(
    ({ metadata }) =>
      ns.patch(
        'DeploymentConfig',
        'app',
        { status: { observedGeneration: metadata.generation } },
        { subresource: 'status' },
      ),
  );
  await Promise.all([assertExpires(t, ns, deletions, config), confirmed]);
  t.ok((await deletions.deleted(rollout)) < (await deletions.deleted(config)));
});

t.test("a re-created owner does not inherit the old one's time", async (t) => {
  const ns = await enforced();
  await ns.create(deployment('preview', { replicas: 0, annotations: ours({ ttl: '8s' }) }));
  await ns.remove('Deployment', 'preview');
  await gone(ns, 'Deployment', 'preview');
  await INSTALLERS.apply(t, ns);
  await laterDeadline(ns, 9);
  for (const kind of ['Deployment', ...OWNED_KINDS]) t.ok(await isLive(ns, kind, 'preview'), kind);
});

t.test('an exported copy is bound to its own owner, and counts its own ttl', async (t) => {
  const [home, elsewhere] = await Promise.all([enforced(), enforced()]);
  await INSTALLERS.apply(t, home);
  for (const kind of OWNED_KINDS) await boundTo(home, kind, 'preview', await home.get('Deployment', 'preview'));
  const { stdout } = await home.kubectl(['get', 'service,configmap,deployment', 'preview', '-o', 'json']);
  const exported = JSON.parse(stdout.replaceAll(home.name, elsewhere.name));
  // Its address is taken, and an update may not name the original's identity.
  exported.items[0].spec = { ...exported.items[0].spec, clusterIP: undefined, clusterIPs: undefined };
  for (const { metadata } of exported.items)
    Object.assign(metadata, { uid: undefined, resourceVersion: undefined, creationTimestamp: '2020-01-01T00:00:00Z' });

  await must(elsewhere.kubectl, 'apply -f -', { input: exported });
  const copy = await elsewhere.get('Deployment', 'preview');
  for (const kind of OWNED_KINDS) await boundTo(elsewhere, kind, 'preview', copy);
  await must(elsewhere.kubectl, 'apply -f -', { input: exported });
  await must(home.kubectl, 'delete deployment preview');
  for (const kind of OWNED_KINDS) await gone(home, kind, 'preview');
  for (const kind of OWNED_KINDS) t.same(ownersOf(await elsewhere.get(kind, 'preview')), [copy.metadata.uid], kind);
  t.ok(await isLive(elsewhere, 'Deployment', 'preview'));
});

for (const [change, argument, expected] of [
  ['removed', 'ttl-', undefined],
  ['extended', 'ttl=9d', '9d'],
]) {
  t.test(`rollout undo does not bring back a ttl that was ${change}`, async (t) => {
    const ns = await enforced();
    const revision = (number) =>
      once(
        ns,
        'Deployment',
        'web',
        ({ metadata }) => metadata.annotations?.['deployment.kubernetes.io/revision'] === number,
      );
    await ns.create(deployment('web', { replicas: 0, annotations: ours({ ttl: '1h' }) }));
    await revision('1');
    await must(ns.kubectl, 'set env deployment/web VERSION=2');
    await revision('2');
    await must(ns.kubectl, `annotate --overwrite deployment/web kube-tether.io/${argument}`);
    await must(ns.kubectl, 'rollout undo deployment/web');
    const undone = await revision('3');
    t.same([undone.spec.template.spec.containers[0].env, markOf(undone, 'ttl')], [undefined, expected]);
  });
}
