import t from 'tap';
import { faults, startFaultProxy } from '../support/fault-proxy.js';
import {
  configMap,
  cronJob,
  deployment,
  job,
  ownerReference,
  pod,
  startCluster,
  startService,
} from '../support/index.js';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import { defineKind, releaseWith, secret } from '../support/named-kinds.js';
import { annotate, eventually, gone, isLive, laterDeadline, once, ours, set } from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { tether, tetherJson } from '../support/tether.js';
import {
  FAST_CONTROLLERS,
  isHeld,
  isTerminating,
  pinOnePod,
  removeFinalizer,
  runningPods,
  runningTree,
} from '../support/trees.js';

t.setTimeout(600_000);
const users = [{ name: 'editor' }];
const cluster = await startCluster(t, { users, controllerManagerFlags: FAST_CONTROLLERS });
const widget = await defineKind(cluster, 'Widget', 'example.com');
const options = await releaseWith(cluster, { parentKinds: ['widgets.example.com'] });
const service = await startService(t, cluster, options);
await grant(cluster, 'editor', [{ verbs: ['get', 'list', 'patch', 'update'], resources: ['*'] }]);

const DOWN = /failed calling webhook "kube-tether-is-down\.[^"]*tether-free/;
const enforced = () => cluster.namespace({ mode: 'enforce' });
const free = (ns, ...args) => tether(['free', ...args, '-n', ns.name], cluster.env);

/** Runs the steps with the service killed, and brings it back. */
async function whileDown(steps) {
  await service.kill();
  try {
    await steps();
  } finally {
    await service.restart();
  }
}

await t.test('a delete during an outage is refused, so the deploy after it is not lost', async (t) => {
  const [ns, audited] = [await enforced(), await cluster.namespace({ mode: 'audit' })];
  const chart = chartOf(t, yamlOf(deployment('charted')));
  const apply = (object) => ns.kubectl(['apply', '-f', '-'], { input: object });
  const migrate = job('migrate', { command: ['true'] });
  await Promise.all([ns.helm3(['install', 'app', chart]), apply(deployment('web')), apply(migrate)]);
  await Promise.all([ns.create(widget('db')), ns.create(deployment('off', set({ teardown: 'false' })))]);
  await audited.create(deployment('web', { replicas: 0, finalizers: ['kube-tether.io/teardown'] }));
  await Promise.all([runningPods(ns, 'charted', 1), runningPods(ns, 'web', 1)]);

  await whileDown(async () => {
    t.match(await ns.helm3(['uninstall', 'app']), { code: 1 });
    t.match(await ns.helm3(['install', 'app', chart]), { code: 1 }, 'and the install does not report success');
    for (const what of ['deployment/web', 'job/migrate', 'widget/db', 'deployments --all'])
      t.match(await ns.kubectl(['delete', '--wait=false', ...what.split(' ')]), { code: 1, stderr: DOWN }, what);
    await t.rejects(ns.remove('Job'), { message: DOWN }, 'a whole collection');
    t.match(await apply(deployment('web', { replicas: 2 })), { code: 0 });
    t.notOk(await ns.get('Deployment', 'off'), 'a parent without the finalizer goes');
    await t.resolves(audited.remove('Deployment', 'web'), 'and so does one under audit');
  });
  await laterDeadline(ns, 2);
  for (const name of ['charted', 'web']) t.ok(await isLive(ns, 'Deployment', name), name);
  await t.resolves(runningPods(ns, 'web', 2));
  t.match(await ns.helm3(['uninstall', 'app', '--wait']), { code: 0 }, 'the uninstall works afterwards');
  t.notOk(await ns.get('Deployment', 'charted'));
});

await t.test("the control plane's own deletes never stall on an outage", async (t) => {
  const [ns, doomed] = [await enforced(), await enforced()];
  const owner = await ns.create(configMap('owner'));
  await ns.create(deployment('owned', { replicas: 0, ownerReferences: [ownerReference(owner, {})] }));
  await doomed.create(deployment('web', { replicas: 0 }));
  const nightly = await ns.create(cronJob('nightly'));
  for (const each of [job('brief', { command: ['true'] }), job('run', { command: ['true'], owner: nightly })]) {
    await ns.create(each);
    await once(ns, 'Job', each.metadata.name, ({ status }) => status.completionTime);
  }
  await whileDown(async () => {
    await ns.remove('ConfigMap', 'owner');
    await cluster.remove('Namespace', doomed.name);
    await ns.patch('Job', 'brief', { spec: { ttlSecondsAfterFinished: 0 } });
    await ns.patch('CronJob', 'nightly', { spec: { successfulJobsHistoryLimit: 0 } });
    for (const [where, kind, name] of [
      [ns, 'Deployment', 'owned'],
      [doomed, 'Deployment', 'web'],
      [ns, 'Job', 'brief'],
      [ns, 'Job', 'run'],
    ])
      await t.resolves(once(where, kind, name, isTerminating), name);
    await t.resolves(ns.remove('Deployment', 'owned'), 'a second delete changes nothing, and passes');
  });
});

await t.test('tether free is the way round, and status and scan say so', async (t) => {
  const [ns, other] = [await enforced(), await enforced()];
  await Promise.all([runningTree(ns, 'CronJob', 'nightly'), runningTree(ns, 'Job', 'migrate')]);
  await Promise.all([ns.create(widget('db')), ns.create(deployment('web', { finalizers: ['example.com/pin'] }))]);
  await other.create(deployment('web', { replicas: 0 }));
  await service.stop();

  const { stdout } = await tether(['status'], cluster.env);
  t.match(stdout, /NOT working[^]*tether free KIND\/NAME -n NAMESPACE/);
  const { report } = await tetherJson(['scan', '-n', other.name], cluster.env);
  t.match(report.findings, [{ leak: 'finalizer', command: `tether free deployment/web -n ${other.name}` }]);
  t.notMatch(stdout + JSON.stringify(report), /uninstall/);

  t.match(await free(ns, 'cj/nightly'), { code: 1, stdout: /cronjob\/nightly[^]*job\/nightly/, stderr: /add --yes/ });
  t.ok(isHeld(await ns.get('CronJob', 'nightly')), 'nothing changes unasked');
  t.match(await free(ns, 'cronjob', 'nightly', '--yes'), { code: 0, stdout: /Freed 2 objects/ });
  t.match(await ns.kubectl(['delete', 'cronjob', 'nightly', '--timeout=60s']), { code: 0 });
  await t.resolves(gone(ns, 'Job', 'nightly'), 'what it has made is freed with it');
  t.match(await free(ns, 'deploy/absent', '--yes'), { code: 1, stderr: /there is no deployment\/absent/ });
  t.match(await free({ name: 'absent' }, '--yes'), { code: 1, stderr: /there is no namespace absent/ });

  t.match(await tetherJson(['free', '-n', ns.name, '--yes'], cluster.env), {
    code: 0,
    report: { freed: ['deployment/web', 'job/migrate', 'widget.example.com/db'], problems: [] },
  });
  t.same((await ns.get('Deployment', 'web')).metadata.finalizers, ['example.com/pin']);
  t.notOk((await ns.get('Job', 'migrate')).metadata.finalizers);
  t.ok(isHeld(await other.get('Deployment', 'web')), 'another namespace is left alone');
  t.match(await free(ns), { code: 0, stdout: /^Nothing to free/ });

  await service.restart();
  await runningTree(other, 'Job', 'stuck', { replicas: 1 });
  await pinOnePod(other, 'stuck');
  await other.remove('Job', 'stuck');
  await free(other, 'job/stuck', '--yes');
  t.notOk(await other.get('Job', 'stuck'), 'one that waits goes, also where our preset had the collector hold it');
  await t.resolves(once(ns, 'Job', 'migrate', isHeld), 'the service puts it back');
  t.match(await free(ns, 'job/migrate', '--yes'), { code: 0, stderr: /In a few seconds, kube-tether puts/ });
  await t.resolves(once(ns, 'Job', 'migrate', isHeld), 'also if it was running');
});

await t.test('a replica that answers, with nobody leading, refuses deletes too', async (t) => {
  const ns = await enforced();
  await ns.create(deployment('web', { replicas: 0 }));
  const proxy = await startFaultProxy(t, cluster, { kubeconfig: options.kubeconfig });
  const lease = proxy.on({ resource: 'leases', method: ['PATCH', 'POST'] }, faults.status(403));
  await service.restart({ kubeconfig: proxy.kubeconfig });
  const tryDelete = () => ns.kubectl(['delete', 'deployment/web', '--dry-run=server']);
  t.match(await tryDelete(), { code: 0 }, 'not for as long as a failover may take');
  const { stderr } = await eventually('a refusal', async () => {
    const result = await tryDelete();
    return result.code === 1 && result;
  });
  t.match(stderr, `no replica of kube-tether leads`);
  t.match(stderr, `tether free deployment/web -n ${ns.name}`);
  t.notOk(isHeld(await removeFinalizer(ns, 'Deployment', 'web', 'kube-tether.io/teardown')), 'it stays off');
  t.match(await tryDelete(), { code: 0 });

  lease.remove();
  await once(ns, 'Deployment', 'web', isHeld);
  t.match(await tryDelete(), { code: 0 }, 'a leader ends the refusals');
  await service.restart();
});

await t.test('the delete right is checked during an outage, and no other edit is refused', async (t) => {
  const [ns, plain] = [await enforced(), await cluster.namespace()];
  const editor = cluster.as('editor', ns.name);
  const LATER = '2040-01-01T00:00:00Z';
  // The kind, what it has, what the edit sets, and whether that is refused.
  const cases = [
    ['Deployment', {}, { ttl: '1h' }, true],
    ['Deployment', {}, { ttl: 'soon' }, true],
    ['Deployment', { ttl: 'never' }, { ttl: '1h' }, true],
    ['Deployment', { ttl: '3d' }, { ttl: '2 Days 3h' }, true],
    ['Deployment', { ttl: LATER }, { ttl: '1w' }, true],
    ['Deployment', {}, { 'idle-ttl': '1h' }, true],
    ['Deployment', { 'keep-until': LATER }, { 'keep-until': '2039-12-30' }, true],
    ['Deployment', { 'keep-until': 'forever' }, { 'keep-until': LATER }, true],
    ['Deployment', { 'keep-until': LATER }, { 'keep-until': null }, true],
    ['Deployment', { 'expiry-notice': '2h' }, { 'expiry-notice': '90m' }, true],
    ['Pod', {}, { 'scratch-ttl': '1m' }, true],
    ['Pod', {}, { 'finished-owners': 'Pod' }, true],
    ['ConfigMap', {}, { owner: 'pod/any' }, true],
    ['Secret', {}, { ttl: '1h' }, true],
    ['Widget', {}, { ttl: '1h' }, true],
    ['Deployment', {}, { ttl: ' Never' }, false],
    ['Deployment', { ttl: '3d' }, { ttl: null }, false],
    ['Deployment', { ttl: '3d' }, { ttl: '100h' }, false],
    ['Deployment', { ttl: '3d' }, { ttl: '3.5d' }, false],
    ['Deployment', { ttl: '3d' }, { ttl: '2040-01-01T01:00:00+01:00' }, false],
    ['Deployment', { ttl: '3d' }, { 'pending-timeout': '1s' }, false],
    ['Deployment', {}, { 'keep-until': LATER }, false],
    ['Deployment', { 'keep-until': LATER }, { 'keep-until': '2040-01-01' }, false],
    ['Deployment', { 'keep-until': LATER }, { 'keep-until': 'forever' }, false],
    ['Deployment', { 'expiry-notice': '2h' }, { 'expiry-notice': '1d' }, false],
    ['Pod', { 'scratch-ttl': '1h' }, { 'scratch-ttl': '2h' }, false],
    ['Pod', {}, { 'job-ttl': '1s' }, false],
    ['ConfigMap', { owner: 'pod/any' }, { owner: null }, false],
  ];
  const builders = { Deployment: (name, more) => deployment(name, { replicas: 0, ...more }), Pod: pod };
  Object.assign(builders, { ConfigMap: configMap, Secret: secret, Widget: widget });
  await Promise.all(cases.map(([kind, has], at) => ns.create(builders[kind](`case-${at}`, set(has)))));
  await ns.create(pod('app'));
  const edit = (who, kind, name, metadata) =>
    who.patch(kind, name, { metadata }, { dryRun: 'All' }).then(
      () => 'passes',
      ({ message }) => message,
    );

  async function tryAll(refusal) {
    for (const [at, [kind, has, sets, refused]] of cases.entries()) {
      const name = `${kind} with ${JSON.stringify(has)} gets ${JSON.stringify(sets)}`;
      t.match(await edit(editor, kind, `case-${at}`, set(sets)), refused ? refusal : 'passes', name);
    }
    t.match(await edit(editor, 'Pod', 'app', { labels: ours({ scratch: 'run' }) }), refusal);
    t.equal(await edit(editor, 'Pod', 'app', { labels: { ...ours({ scratch: 'false' }), a: 'b' } }), 'passes');
    t.equal(await edit(editor, 'Deployment', 'case-3', { annotations: { note: 'x' } }), 'passes');
    t.match(await edit(editor, 'Namespace', plain.name, set({ ttl: '1h' })), refusal, 'a Namespace, in any mode');
    t.equal(await edit(editor, 'Namespace', ns.name, set({ 'job-ttl': '1h' })), 'passes', 'but not its defaults');
    t.equal(await edit(ns, 'Deployment', 'case-0', set({ ttl: '1h' })), 'passes', 'whoever has the right may');
  }
  await tryAll(/"editor" may not delete it|"soon" is not valid/);
  await whileDown(async () => {
    await tryAll(/failed calling webhook "this-edit-takes-the-right-to-delete[^"]*\.kube-tether\.io"/);
    t.equal(await edit(editor, 'Pod', 'app', set({ 'scratch-ttl': '7d' })), 'passes', 'longer than the default');
    t.match(await edit(editor, 'Pod', 'app', set({ 'made-by': 'x' })), /takes-the-right/, 'a forged mark');
  });
});

await t.test('an owner that is changed or removed during an outage is followed', async (t) => {
  const ns = await enforced();
  const [old, next] = await Promise.all(['old', 'next'].map((name) => ns.create(deployment(name, { replicas: 0 }))));
  const owned = set({ owner: 'deploy/old' });
  const objects = [configMap, pod, job].flatMap((build) => ['changed', 'removed'].map((name) => build(name, owned)));
  await Promise.all([...objects, configMap('shared', owned)].map((each) => ns.create(each)));
  await ns.create(configMap('theirs', { ownerReferences: [ownerReference(next, {})] }));
  await annotate(ns, 'Deployment', 'old', { ttl: '1h' });

  await whileDown(async () => {
    for (const { kind, metadata } of objects)
      await annotate(ns, kind, metadata.name, { owner: metadata.name === 'changed' ? 'deploy/next' : null });
    await ns.patch('ConfigMap', 'shared', [
      { op: 'add', path: '/metadata/ownerReferences/-', value: ownerReference(next, {}) },
    ]);
    await annotate(ns, 'ConfigMap', 'shared', { owner: null });
    await annotate(ns, 'ConfigMap', 'theirs', { owner: 'deploy/old' });
    // Overdue, so that the old owner would go in the first moment of the return.
    await annotate(ns, 'Deployment', 'old', { ttl: '1s', 'expiry-notice': '1s' });
  });
  await gone(ns, 'Deployment', 'old');
  const hasOwners = (uids) => (each) => `${(each.metadata.ownerReferences ?? []).map(({ uid }) => uid)}` === `${uids}`;
  for (const { kind, metadata } of [...objects, configMap('shared'), configMap('theirs')]) {
    const wanted = hasOwners(metadata.name === 'removed' ? [] : [next.metadata.uid]);
    const found = await eventually(`${kind} ${metadata.name} to settle`, async () => {
      const object = await ns.get(kind, metadata.name);
      return !object || isTerminating(object) ? 'gone' : wanted(object) && 'followed';
    });
    t.equal(found, 'followed', `${kind} ${metadata.name}, once of ${old.metadata.name}`);
  }
});
