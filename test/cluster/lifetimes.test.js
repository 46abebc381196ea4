import t from 'tap';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import { must } from '../support/command-line.js';
import { configMap, deployment, job, pod, startCluster, startService } from '../support/index.js';
import { claim, releaseWith, secret } from '../support/named-kinds.js';
import {
  annotate,
  eventOn,
  eventually,
  firstPodOf,
  gone,
  isLive,
  laterDeadline,
  markOf,
  once,
  ours,
  secondsEndingSoon,
} from '../support/outcomes.js';
import { tether, tetherJson } from '../support/tether.js';

const cluster = await startCluster(t);
const release = await releaseWith(cluster, {
  lifetimeKinds: ['namespaces', 'secrets', 'persistentvolumeclaims', 'configmaps'],
});
const service = await startService(t, cluster, release);
const run = (ns, ...args) => tether([...args, '-n', ns.name], cluster.env);

const ageOf = ({ metadata }) => Date.now() - Date.parse(metadata.creationTimestamp);
const deletedAt = (ns, name) =>
  eventually(`the delete of ${name}`, () => {
    const line = service.logs.find(
      (each) => each.namespace === ns.name && each.object === name && each.action === 'delete',
    );
    return line && +new Date(line.time);
  });

/** Waits for the mark, and sees that the object stays until the time in it. Gives that time. */
async function goesAfterNotice(t, ns, kind, name) {
  const isNear = (each) => Date.parse(markOf(each, 'expires')) < Date.now() + 600_000;
  const announced = markOf(await once(ns, kind, name, isNear), 'expires');
  await eventOn(ns, name, 'ExpiresSoon', new RegExp(announced));
  t.ok(
    (await deletedAt(ns, `${kind.toLowerCase()}/${name}`)) >= Date.parse(announced) - 1000,
    `${name} stays until ${announced}`,
  );
  return Date.parse(announced);
}

/** A Deployment in its second revision, kept past the end of its ttl. Gives a manifest with that ttl and no more. */
async function keptPastItsEnd(ns, name) {
  const created = await ns.create(deployment(name, { replicas: 0 }));
  await once(ns, 'Deployment', name, ({ status }) => status.observedGeneration);
  await must(ns.kubectl, `set image deployment/${name} main=localhost/busybox:2`);
  await run(ns, 'keep', `deploy/${name}`, '2h');
  const ttl = `${secondsEndingSoon(created, 4)}s`;
  await annotate(ns, 'Deployment', name, { ttl });
  await laterDeadline(ns, 6);
  return deployment(name, { replicas: 0, annotations: ours({ ttl }) });
}

t.jobs = 8;
const running = [];
const together = (name, test) => running.push(t.test(name, test));

together("a Deployment's copy of a mark on its ReplicaSet is not fought over", async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.create(deployment('web', { replicas: 0, annotations: ours({ ttl: '1h', 'keep-until': 'forever' }) }));
  const copy = async () => (await ns.list('ReplicaSet')).find((each) => markOf(each, 'terms'));
  await eventually('the copy', copy);
  await laterDeadline(ns, 2);
  const settled = await eventually('the copy', copy);
  await laterDeadline(ns, 6);
  t.equal((await copy())?.metadata.resourceVersion, settled.metadata.resourceVersion);
});

for (const helm of ['helm', 'helm3']) {
  together(`a preview Namespace lives while ${helm} redeploys it, is announced, and goes whole`, async (t) => {
    const ns = await cluster.namespace({ mode: 'enforce' });
    const web = deployment('web', {
      annotations: ours({ ttl: '3d' }),
      podAnnotations: { build: 'b{{ .Release.Revision }}' },
    });
    const kept = claim('data', { annotations: { 'helm.sh/resource-policy': 'keep' } });
    const chart = chartOf(t, ...[web, secret('key'), kept].map(yamlOf));
    const deploy = () => must(ns[helm], `upgrade --install web ${chart}`);
    await deploy();
    await annotate(cluster, 'Namespace', ns.name, { 'idle-ttl': '20s' });
    const { message } = await eventOn(
      ns,
      ns.name,
      'ExpiresSoon',
      /when its idle-ttl.* To keep it: .*keep-until=\d{4}-\d\d-\d\d$/,
    );
    const first = Date.parse(/deleted at (\S+),/.exec(message)[1]);
    await eventually('its first end to pass', () => deploy().then(() => Date.now() > first + 3000), { interval: 3000 });
    t.ok(await isLive(cluster, 'Namespace', ns.name));

    t.match(await run(ns, 'keep', 'deploy/web', 'forever'), {
      code: 0,
      stdout: /keep-until=forever\. No lifetime ends it\.\n +namespace\/\S+ no longer has an end\. It was due at/,
    });
    await deploy();
    await once(cluster, 'Namespace', ns.name, (each) => !markOf(each, 'expires'));
    t.match(
      (await run(ns, 'explain', `ns/${ns.name}`)).stdout,
      `The keep-until of deployment/web keeps namespace/${ns.name} for ever`,
    );
    t.match(await run(ns, 'keep', 'deploy/web', '1h'), {
      code: 1,
      stderr: /already kept for ever; to shorten that, add --force/,
    });
    await annotate(cluster, 'Namespace', ns.name, { 'idle-ttl': '2s' });
    const { report } = await tetherJson(['keep', 'ns', ns.name, '2', 'hours'], cluster.env);
    await run(ns, 'keep', 'deploy/web', '1s', '--force');
    await deploy();
    await once(cluster, 'Namespace', ns.name, (each) => markOf(each, 'expires') === report.keepUntil);

    await annotate(cluster, 'Namespace', ns.name, { 'keep-until': null, 'idle-ttl': 'never' });
    await once(cluster, 'Namespace', ns.name, (each) => !markOf(each, 'expires'));
    // Left to itself, the notice would be as long as this test has taken.
    await annotate(cluster, 'Namespace', ns.name, { 'idle-ttl': '3s', 'expiry-notice': '20s' });
    await goesAfterNotice(t, ns, 'Namespace', ns.name);
    await gone(cluster, 'Namespace', ns.name);
    t.same([await ns.list('Secret'), await ns.list('PersistentVolumeClaim'), await ns.list('Pod')], [[], [], []]);
  });
}

together('neither rollout undo nor replace turns a kept Deployment into a sudden delete', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const manifest = await keptPastItsEnd(ns, 'web');
  await must(ns.kubectl, 'rollout undo deployment/web');
  const undone = await ns.get('Deployment', 'web');
  t.ok(markOf(undone, 'keep-until') && markOf(undone, 'ttl'));
  const { findings } = (await tetherJson(['scan', '-n', ns.name], cluster.env)).report;
  t.match(
    findings.find(({ leak }) => leak === 'kept'),
    { object: 'deployment/web', why: /the keep-until of deployment\/web keeps it until/ },
  );

  const [age, replacedAt] = [ageOf(undone), Date.now()];
  await must(ns.kubectl, 'replace -f -', { input: manifest });
  t.ok(
    (await goesAfterNotice(t, ns, 'Deployment', 'web')) >= replacedAt + age,
    'it gets as long again as it has lived',
  );
});

together('a new default-ttl gives old workloads notice, and leaves what others keep', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const old = await ns.create(deployment('old'));
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'mounted' } }];
  const staying = [
    deployment('argo', { replicas: 0, annotations: { 'argocd.argoproj.io/tracking-id': 'shop' } }),
    deployment('flux', { replicas: 0, labels: { 'kustomize.toolkit.fluxcd.io/name': 'shop' } }),
    job('own', { annotations: ours({ ttl: '1h' }) }),
    pod('user', { annotations: ours({ ttl: 'never' }), podSpec: { volumes } }),
    pod('awaits', { annotations: ours({ owner: 'job/later' }) }),
    claim('mounted'),
    secret('not-named'),
    configMap('sh.helm.release.v1.web.v1'),
  ];
  for (const object of [...staying, claim('loose'), configMap('loose')]) await ns.create(object);
  await laterDeadline(ns, 5);
  const [age, setAt] = [ageOf(old), Date.now()];
  const { stderr } = await ns.kubectl([
    'annotate',
    'namespace',
    ns.name,
    'kube-tether.io/default-ttl=1s, pvc=1s\ncm = 1s, widgets=1d',
  ]);
  t.match(stderr, /covers no "widgets"[^]*brings forward the end of 2 live objects/);
  t.ok((await goesAfterNotice(t, ns, 'Deployment', 'old')) >= setAt + age);

  const created = await ns.kubectl(['create', '-f', '-'], { input: pod('new') });
  t.match(
    created.stderr,
    /^Warning: .* this pod has no ttl, so it will be deleted at .* namespace\/.* To keep it: .*keep-until=\d{4}-\d\d-\d\d\n$/,
  );
  await Promise.all([
    gone(ns, 'Pod', 'new'),
    gone(ns, 'PersistentVolumeClaim', 'loose'),
    gone(ns, 'ConfigMap', 'loose'),
  ]);
  await laterDeadline(await cluster.namespace({ mode: 'enforce' }), 2);
  for (const { kind, metadata } of [...staying, configMap('kube-root-ca.crt')])
    t.ok(await isLive(ns, kind, metadata.name), metadata.name);
  await ns.remove('Pod', 'user');
  await gone(ns, 'PersistentVolumeClaim', 'mounted');
});

together("a pod's keep-until keeps its parent, until it goes", async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  const web = await ns.create(deployment('web', { annotations: ours({ 'expiry-notice': '1s' }) }));
  const { name } = (await firstPodOf(ns, 'web')).metadata;
  const denied = await ns.kubectl(['annotate', 'deploy/web', 'kube-tether.io/keep-until=2h']);
  t.match(denied, {
    code: 1,
    stderr: /a duration does not say from when\. Use 20\d\d-.*Z, which is that long from now/,
  });
  await annotate(ns, 'Pod', name, { 'keep-until': '2099-01-01' });
  await annotate(ns, 'Deployment', 'web', { ttl: `${secondsEndingSoon(web, 4)}s` });
  await laterDeadline(ns, 6);
  t.ok(await isLive(ns, 'Deployment', 'web'));
  await ns.remove('Pod', name);
  await gone(ns, 'Deployment', 'web');
});

await Promise.all(running);
t.jobs = 1;

await t.test('nor does a replace, or the loss of keep-until, while the service is down', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours({ 'expiry-notice': '5s' }) });
  const [manifest] = await Promise.all([keptPastItsEnd(ns, 'replaced'), keptPastItsEnd(ns, 'unkept')]);
  await service.stop();
  await must(ns.kubectl, 'replace -f -', { input: manifest });
  await annotate(ns, 'Deployment', 'unkept', { 'keep-until': null });
  const stoppedAt = Date.now();
  await service.restart();
  for (const end of await Promise.all(
    ['replaced', 'unkept'].map((name) => goesAfterNotice(t, ns, 'Deployment', name)),
  )) {
    t.ok(end >= stoppedAt + 5000);
  }
});
