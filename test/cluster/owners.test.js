import t from 'tap';
import { FOREIGN_LABELS, LABELS } from '#dist/src/model/names.js';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import { inBatches } from '../support/batches.js';
import { sized } from '../support/size.js';
import { FAST_CONTROLLERS } from '../support/trees.js';
import {
  configMap,
  deployment,
  IMAGE,
  ownerReference,
  pod,
  replicationController,
  serviceKubeconfig,
  startCluster,
  startService,
} from '../support/index.js';
import {
  annotate,
  eventOn,
  eventually,
  firstPodOf,
  gone,
  isLive,
  markOf,
  once,
  ours,
  untilCollectorSawConfigMaps,
  watchCaughtUp,
} from '../support/outcomes.js';

const cluster = await startCluster(t, { controllerManagerFlags: FAST_CONTROLLERS });
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig });

const enforced = (settings = {}) => cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
const owned = (owner) => ({ annotations: ours({ owner }) });
const idle = (name, options) => deployment(name, { replicas: 0, ...options });
const referencesOf = ({ metadata }) => metadata.ownerReferences ?? [];
const only = (owner) => [ownerReference(owner, {})];
const awaits = ({ metadata }) => metadata.labels?.[LABELS.awaitsOwner];
const bound = (ns, kind, name) => once(ns, kind, name, (each) => referencesOf(each).length > 0 && !awaits(each));

await t.test('while the service runs', { jobs: 20 }, async (t) => {
  t.test('a bad owner or ttl is denied with the cause', async (t) => {
    const ns = await enforced();
    await ns.create(idle('web'));
    await ns.create(deployment('top'));
    await ns.create(idle('first', owned('deploy/second')));
    await ns.create(idle('middle', owned('deploy/web')));
    const ownPod = (await firstPodOf(ns, 'top')).metadata.name;
    const attempts = [
      [() => ns.create(configMap('a', owned('web'))), 'owner: "web" is not valid: it is not of the form KIND/NAME'],
      [() => ns.create(configMap('a', owned('deploy/../x'))), 'it is not of the form KIND/NAME'],
      [() => ns.create(configMap('a', owned('deploy/Web?x'))), '"Web?x" cannot be the name of a Deployment'],
      [() => ns.create(configMap('a', owned('secret/web'))), 'the kind "secret" is not Pod, Deployment'],
      [() => ns.create(pod('self', owned('po/self'))), 'pod/self cannot own itself'],
      [() => annotate(ns, 'Deployment', 'web', { owner: 'deploy/web' }), 'deployment/web cannot own itself'],
      [
        () => annotate(ns, 'Deployment', 'web', { owner: 'deploy/middle' }),
        'cycle: deployment/web -> deployment/middle -> deployment/web',
      ],
      [
        () => ns.create(idle('second', owned('deploy/first'))),
        'cycle: deployment/second -> deployment/first -> deployment/second',
      ],
      [
        () => annotate(ns, 'Deployment', 'top', { owner: `pod/${ownPod}` }),
        `cycle: deployment/top -> pod/${ownPod} -> replicaset/`,
      ],
      [() => annotate(ns, 'Deployment', 'web', { ttl: 'tomorrow' }), 'ttl: "tomorrow" is not valid'],
      [() => annotate(ns, 'Deployment', 'web', { ttl: '2020-01-01T00:00:00Z' }), 'it has already passed'],
    ];
    for (const [attempt, message] of attempts) await t.rejects(attempt(), { code: 403, message }, message);
  });

  t.test('the reference follows the annotation', async (t) => {
    const ns = await enforced();
    const [web, api] = [await ns.create(idle('web')), await ns.create(idle('api'))];
    t.same(referencesOf(await ns.create(configMap('site', owned('Deployment/web')))), only(web));
    const set = async (owner) => referencesOf(await annotate(ns, 'ConfigMap', 'site', { owner }));
    t.same(await set('deployments.apps/api'), only(api), 'changed');
    t.same(referencesOf(await ns.replace(configMap('site', owned('deploy/api')))), only(api), 'kept through a replace');
    t.same(await set(null), [], 'removed');
    t.same(await set('deploy/later'), [], 'awaited');
    const later = await ns.create(idle('later'));
    t.same(referencesOf(await bound(ns, 'ConfigMap', 'site')), only(later), 'bound when the owner comes');
  });

  t.test('an owner that does not exist gets a warning where it is put on an existing object, once', async (t) => {
    const ns = await enforced();
    const said = async (...args) => (await ns.kubectl(args, { input: configMap('site', owned('deploy/web')) })).stderr;
    t.equal(await said('create', '-f', '-'), '', 'not on a create');
    t.equal(
      await said('annotate', '--overwrite', 'cm/site', 'kube-tether.io/owner=deploy/wbe'),
      'Warning: kube-tether: deployment/wbe does not exist; configmap/site has no owner until it does\n',
    );
    t.equal(await said('label', 'cm/site', 'touched=yes'), '', 'nor on a later update');
  });

  t.test('a pod that loses awaits-owner is still bound', async (t) => {
    const ns = await enforced();
    await ns.create(pod('early', owned('deploy/web')));
    await ns.patch('Pod', 'early', { metadata: { labels: null } });
    const web = await ns.create(idle('web'));
    t.same(referencesOf(await bound(ns, 'Pod', 'early')), only(web));
  });

  t.test('an orphaning delete takes the reference and the annotation', async (t) => {
    const ns = await enforced();
    await ns.create(idle('web'));
    await ns.create(configMap('site', owned('deploy/web')));
    await untilCollectorSawConfigMaps(ns);
    await ns.remove('Deployment', 'web', { propagationPolicy: 'Orphan' });
    await gone(ns, 'Deployment', 'web');
    const site = await ns.get('ConfigMap', 'site');
    t.same([referencesOf(site), markOf(site, 'owner'), awaits(site)], [[], undefined, undefined]);
  });

  t.test('an owner from before enforce is bound when the namespace goes there', async (t) => {
    for (const mode of ['audit', undefined]) {
      const ns = await cluster.namespace({ mode });
      const web = await ns.create(idle('web'));
      await ns.create(configMap('site', owned('deploy/web')));
      await ns.create(pod('side', owned('deploy/web')));
      await ns.create(configMap('other'));
      await cluster.patch('Namespace', ns.name, { metadata: { labels: ours({ mode: 'enforce' }) } });
      t.same(referencesOf(await bound(ns, 'ConfigMap', 'site')), only(web), `a ConfigMap, from ${mode}`);
      t.same(referencesOf(await bound(ns, 'Pod', 'side')), only(web), `a pod, from ${mode}`);
      t.equal((await ns.get('ConfigMap', 'other')).metadata.labels, undefined);
    }
  });

  t.test('an undo to a revision that was ignored brings back neither that nor its ttl', async (t) => {
    const ns = await enforced();
    const revisions = (amount) =>
      eventually('the revision', async () => (await ns.list('ReplicaSet')).length === amount);
    await ns.create(idle('web', { annotations: ours({ ignore: 'true', ttl: '1h' }) }));
    await revisions(1);
    await ns.kubectl(['set', 'image', 'deploy/web', '*=localhost/busybox:2']);
    await revisions(2);
    await annotate(ns, 'Deployment', 'web', { ignore: null, ttl: '9d' });
    t.match(await ns.kubectl(['rollout', 'undo', 'deploy/web']), { stdout: 'rolled back' });
    const web = await ns.get('Deployment', 'web');
    t.strictSame([markOf(web, 'ignore'), markOf(web, 'ttl')], [undefined, '9d']);
  });

  t.test('a terminating owner is not bound, and its successor is', async (t) => {
    const ns = await enforced();
    await ns.create(pod('app', { finalizers: ['example.com/hold'] }));
    await ns.remove('Pod', 'app');
    t.same(referencesOf(await ns.create(configMap('site', owned('pod/app')))), []);
    await ns.patch('Pod', 'app', { metadata: { finalizers: null } });
    await gone(ns, 'Pod', 'app');
    const successor = await ns.create(pod('app'));
    t.same(referencesOf(await bound(ns, 'ConfigMap', 'site')), only(successor));
  });

  t.test("when the owner cannot be read at admission, a copy's old reference still goes", async (t) => {
    const ns = await enforced();
    const web = await ns.create(idle('web'));
    const rule = proxy.on({ method: 'GET', resource: 'deployments', namespace: ns.name }, faults.status(403));
    const ownerReferences = [{ ...only(web)[0], uid: 'from-another-cluster' }];
    t.same(referencesOf(await ns.create(configMap('site', { ...owned('deploy/web'), ownerReferences }))), []);
    rule.remove();
    t.same(referencesOf(await bound(ns, 'ConfigMap', 'site')), only(web));
  });

  t.test("a deployer's hook pod is given its ReplicationController, unless auto-owner is off", async (t) => {
    const labels = { [FOREIGN_LABELS.deployerFor]: 'app-1', [FOREIGN_LABELS.hookType]: 'hook-pre' };
    for (const setting of ['run', 'off']) {
      const ns = await enforced({ 'auto-owner': setting });
      const rollout = await ns.create(replicationController('app-1', { replicas: 0 }));
      t.same(referencesOf(await ns.create(pod('app-1-hook-pre', { labels }))), setting === 'run' ? only(rollout) : []);
    }
  });

  t.test('audit mode only says which owner it would guess', async (t) => {
    const ns = await cluster.namespace({ mode: 'audit' });
    const { stderr } = await ns.kubectl(['run', 'app', `--image=${IMAGE}`, '--expose', '--port=80']);
    t.match(stderr, 'service/app would be deleted with pod/app');
    t.same(referencesOf(await ns.get('Service', 'app')), []);
  });

  t.test('exposing a scratch pod warns that the selector holds the scratch label', async (t) => {
    const ns = await enforced();
    await ns.kubectl(['run', 'app', `--image=${IMAGE}`, '-i', '--attach=false']);
    const { stderr } = await ns.kubectl(['expose', 'pod', 'app', '--port=80']);
    t.match(
      stderr,
      /^Warning: kube-tether: service\/app selects its pod by the label kube-tether.io\/scratch[^\n]*\n$/,
    );
  });

  t.test('a connection is let through while last-used cannot be written, and is recorded later', async (t) => {
    const ns = await enforced();
    await ns.create(pod('shell', { labels: ours({ scratch: 'run' }) }));
    const rule = proxy.on({ method: 'PATCH', resource: 'pods', namespace: ns.name }, faults.status(500));
    const resource = { group: '', version: 'v1', resource: 'pods' };
    const request = {
      uid: 'one',
      operation: 'CONNECT',
      resource,
      subResource: 'exec',
      namespace: ns.name,
      name: 'shell',
    };
    const { body } = await service.review('/connect', {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request,
    });
    t.same(body.response, { uid: 'one', allowed: true });
    await eventually('the write to fail', () => rule.hits.length > 0);
    rule.remove();
    await once(ns, 'Pod', 'shell', (each) => markOf(each, 'last-used'));
  });
});

await t.test('an owner that is gone before all that await it are bound', { jobs: 2 }, async (t) => {
  /** Leaves the bindings held back until the owner has been deleted and has gone. */
  async function shortLived(amount, propagationPolicy) {
    const ns = await enforced();
    await inBatches(amount, (at) => ns.create(configMap(`site-${at}`, owned('deploy/web'))));
    await ns.create(pod('side', owned('deploy/web')));
    await watchCaughtUp(cluster, pod);
    // This binding shows that the watch of ConfigMaps has caught up too.
    await ns.create(configMap('marker', owned('deploy/marker')));
    await ns.create(idle('marker'));
    await bound(ns, 'ConfigMap', 'marker');

    const held = proxy.on(
      { method: 'PATCH', resource: ['configmaps', 'pods'], namespace: ns.name },
      faults.status(500),
    );
    await ns.create(idle('web'));
    await eventually('the binding to begin', () => held.hits.length > 20);
    await ns.remove('Deployment', 'web', { propagationPolicy });
    await gone(ns, 'Deployment', 'web');
    await ns.create(configMap('next', owned('deploy/web')));
    held.remove();
    return ns;
  }
  const sites = async (ns) => (await ns.list('ConfigMap')).filter(({ metadata }) => metadata.name.startsWith('site-'));

  t.test('takes them all along, but not what came after it', async (t) => {
    const ns = await shortLived(sized(150, 500), 'Background');
    await eventually('all to go', async () => (await sites(ns)).length === 0, { interval: 1000 });
    await gone(ns, 'Pod', 'side');
    t.equal(awaits(await ns.get('ConfigMap', 'next')), 'true');
  });

  t.test('leaves them all if it was deleted with orphans', async (t) => {
    const ns = await shortLived(30, 'Orphan');
    await eventually('all to be settled', async () => !(await sites(ns)).some(awaits));
    t.same(
      (await sites(ns)).map((site) => [referencesOf(site), markOf(site, 'owner')]),
      Array(30).fill([[], undefined]),
    );
  });
});

await t.test('owners are bound though the leader changes at the opt-in', async (t) => {
  const ns = await cluster.namespace({ mode: 'audit' });
  await ns.create(idle('web'));
  await inBatches(200, (at) => ns.create(configMap(`site-${at}`, owned('deploy/web'))));
  await ns.create(pod('side', owned('deploy/web')));
  const held = proxy.on({ method: 'PATCH', resource: ['configmaps', 'pods'], namespace: ns.name }, faults.status(500));
  await cluster.patch('Namespace', ns.name, { metadata: { labels: ours({ mode: 'enforce' }) } });
  await eventually('the work to begin', () => held.hits.length > 0);
  await service.stop();
  held.remove();
  await service.restart();
  const allBound = async () =>
    (await ns.list('ConfigMap')).filter((each) => referencesOf(each).length > 0).length === 200;
  await t.resolves(eventually('all to be bound', allBound, { interval: 1000 }));
  await t.resolves(bound(ns, 'Pod', 'side'));
});

await t.test('after an outage', async (t) => {
  const ns = await enforced();
  await ns.create(idle('left', owned('deploy/right')));
  await service.stop();
  const web = await ns.create(idle('web'));
  await ns.create(configMap('site', owned('deploy/web')));
  await ns.create(pod('side', owned('deploy/web')));
  await ns.create(idle('right', { ownerReferences: only(await ns.get('Deployment', 'left')) }));
  await ns.create(idle('expired', { annotations: ours({ ttl: '2020-01-01T00:00:00Z' }) }));
  await service.restart();

  for (const [kind, name] of [
    ['ConfigMap', 'site'],
    ['Pod', 'side'],
  ]) {
    t.same(referencesOf(await bound(ns, kind, name)), only(web), `the owner of a ${kind} is bound`);
  }
  t.match((await eventOn(ns, 'left', 'InvalidSetting')).message, 'would make a cycle', 'a cycle is not bound');
  t.ok(await gone(ns, 'Deployment', 'expired'), 'a ttl that ended meanwhile is honoured');
  t.ok(await isLive(ns, 'Deployment', 'web'));
});
