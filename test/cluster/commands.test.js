import { once } from 'node:events';
import { createServer } from 'node:https';
import t from 'tap';
import { issue } from '#dist/certs/issue.js';
import { OTHER_KINDS, KINDS, PARENT_KINDS, WORKLOAD_KINDS } from '#dist/src/model/kinds.js';
import { CERTIFICATE_SECRET, FINALIZER, LABELS, MARKS, NAME } from '#dist/src/model/names.js';
import { KEYS } from '#dist/src/model/settings.js';
import { CONFIGURATION_KINDS, webhooksOf } from '#dist/webhooks/configurations.js';
import { cronJob, deployment, job, pod, replicationController, UNREACHABLE_IMAGE } from '../support/index.js';
import { foreignWebhook, startCluster, startService, waitFor } from '../support/index.js';
import { run } from '../support/programs.js';
import { grant } from '../support/rights.js';
import { tether, tetherJson } from '../support/tether.js';
import { isHeld, pinOnePod, runningPods } from '../support/trees.js';

const OWN = 'tether-system';
const MORE_THAN_A_PAGE = 510;

t.setTimeout(600_000);
// Without a plan, tap would end the run while the service starts between two subtests.
t.plan(7);
// The subtests follow one installation from before it begins until after it ends.
const cluster = await startCluster(t, {
  users: [{ name: 'hook' }, { name: 'viewer' }],
  // A Service without endpoints is then never dialled, and a ghost pod stays to be found.
  apiServerFlags: ['--enable-aggregator-routing'],
  controllerManagerFlags: ['--controllers=*,-pod-garbage-collector-controller'],
});
const { env } = cluster;
const inPhase = (namespace, phase, amount) =>
  waitFor(`${amount} ${phase} pods`, async () => {
    const pods = await namespace.list('Pod');
    return pods.filter(({ status }) => status.phase === phase && status.containerStatuses).length >= amount;
  });
const checkIn = ({ report }, name) => report.checks.find(({ check }) => check === name);

await t.test('scan, with nothing installed', async (t) => {
  const leaky = await cluster.namespace({ name: 'leaky' });
  const many = await cluster.namespace();
  await leaky.create(deployment('healthy'));
  await leaky.create(replicationController('old'));
  await leaky.create(pod('bare'));
  await leaky.create(job('backup', { image: UNREACHABLE_IMAGE }));
  await leaky.create(pod('ignored', { image: UNREACHABLE_IMAGE, annotations: { [KEYS.ignore]: 'true' } }));
  await leaky.create(pod('db', { podSpec: { nodeName: 'vanished' } }));
  await leaky.create(deployment('slow', { replicas: 0, finalizers: ['example.com/backup'] }));
  const containers = [{ name: 'shell', image: 'busybox', stdin: true, command: ['true'] }];
  await leaky.create(pod('shell', { podSpec: { containers, restartPolicy: 'Never' } }), {
    fieldManager: 'kubectl-run',
  });
  for (let made = 0; made < MORE_THAN_A_PAGE; made += 30) {
    const names = Array.from({ length: 30 }, (_, number) => `cron-${made + number}`);
    await Promise.all(names.map((name) => many.create(cronJob(name, { finalizers: [FINALIZER] }))));
  }
  await Promise.all([inPhase(leaky, 'Running', 3), inPhase(leaky, 'Pending', 2), inPhase(leaky, 'Succeeded', 1)]);
  await leaky.remove('Deployment', 'slow');
  await leaky.remove('ReplicationController', 'old');
  await waitFor('the orphaning', async () => !(await leaky.get('ReplicationController', 'old')));
  const summary = ({ findings }) => findings.map(({ leak, object }) => `${leak} ${object.replace(/-\w{5}$/, '')}`);

  const all = await tetherJson(['scan', '--exit-code'], env);
  t.match(all, { code: 3, report: { complete: true } });
  const stranded = all.report.findings.filter(({ leak }) => leak === 'finalizer');
  t.equal(stranded.length, MORE_THAN_A_PAGE, 'it reads every page of every namespace');
  t.equal(stranded[0].command, 'tether uninstall -n kube-tether');

  await grant(cluster, 'viewer', [{ resources: ['pods', 'deployments'], verbs: ['get', 'list'] }], leaky.name);
  const viewer = cluster.as('viewer').env;
  const partial = await tetherJson(['scan', '-n', leaky.name], viewer);
  t.match(partial, { code: 2, stderr: /^Could not read cronjobs, .*, statefulsets in leaky: forbidden$/m });
  t.match(partial.stderr, /^Could not read namespace leaky, nodes: forbidden$/m);
  t.same(
    summary(partial.report),
    ['stuck pod/backup', 'orphaned pod/old', 'abandoned pod/shell', 'waiting deployment/slow'],
    'nodes and owners that a user may not read are not taken for gone',
  );
  t.match(await tether(['scan'], viewer), { code: 2, stderr: /Scanning only the namespace default;/ });

  const { code, report } = await tetherJson(['--kubeconfig', cluster.kubeconfig, `-n=${leaky.name}`, 'scan']);
  t.equal(code, 0);
  t.same(summary(report), [
    'stuck pod/backup',
    'ghost pod/db',
    'orphaned pod/old',
    'abandoned pod/shell',
    'waiting deployment/slow',
  ]);
  for (const { command } of report.findings) {
    const pasted = await run('/bin/sh', ['-c', command], { env: { PATH: cluster.binDir, HOME: cluster.dir } });
    t.equal(pasted.code, 0, `${command.replace(/ --kubeconfig.*/, '')} works as printed`);
  }
  await waitFor(
    "the deleted Job's pod to go",
    async () => (await leaky.list('Pod', { labelSelector: 'app=backup' })).length === 0,
  );
  const after = await tether(['scan', '-n', leaky.name], env);
  t.match(
    after.stdout,
    /^Waiting parents \(1\)\n[^]*finalizer example.com\/backup[^]*^1 finding among/m,
    'and ends the leak',
  );
  t.match(await tether(['scan', '-n', 'typo'], env), { code: 1, stderr: /^error: there is no namespace typo\n$/ });
});

await t.test('status, with no service', async (t) => {
  const absent = await tether(['status'], env);
  t.match(absent, { code: 1, stdout: /^kube-tether is NOT working: it is not installed/ });
  t.match(absent.stdout, /registration +FAILED +there is no Mutating[^]*leader +FAILED/);

  await cluster.namespace({ name: OWN });
  await cluster.namespace({ name: 'enforced', mode: 'enforce' });
  const spec = { selector: { app: 'none' }, ports: [{ port: 443 }] };
  await cluster.create({ apiVersion: 'v1', kind: 'Service', metadata: { namespace: OWN, name: NAME }, spec });
  const { ca } = await issue(['unused'], Date.now(), 600_000);
  for (const kind of CONFIGURATION_KINDS) {
    const webhooks = webhooksOf(kind, { namespace: OWN }, ca);
    await cluster.create({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name: NAME }, webhooks });
  }
  const empty = await waitFor('the API server to try the Service', async () => {
    const result = await tetherJson(['status'], env);
    return checkIn(result, 'webhook').detail.includes('no endpoints available') && result;
  });
  t.match(empty, { code: 1, report: { working: false, namespace: OWN } }, 'the registration names the namespace');
  t.match(checkIn(empty, 'endpoints'), { result: 'failed', detail: 'no ready endpoints' });
});

const service = await startService(t, cluster, { args: ['--namespace', OWN, '--image-timeout', '7m'] });
await waitFor('a leader', async () => (await cluster.in(OWN).get('Lease', NAME))?.spec.holderIdentity);

await t.test('explain', async (t) => {
  const shop = await cluster.namespace({ mode: 'enforce', annotations: { [KEYS['teardown-timeout']]: '5m' } });
  const annotations = { [KEYS.ttl]: '2h', [KEYS['pending-action']]: 'fail' };
  const web = await shop.create(deployment('web', { image: UNREACHABLE_IMAGE, annotations }));
  const { metadata } = await waitFor('a failing pull', async () =>
    (await shop.list('Pod')).find(({ metadata }) => metadata.annotations[MARKS.pullFailingSince]),
  );

  const { code, report } = await tetherJson(['explain', 'po', metadata.name, '-n', shop.name], env);
  t.equal(code, 0);
  t.match(report.tree, { object: 'deployment/web', children: [{ children: [{ object: `pod/${metadata.name}` }] }] });
  const settings = Object.fromEntries(report.settings.map(({ key, value, from }) => [key, `${value} ${from}`]));
  t.has(settings, {
    'pending-timeout': '1h default',
    'image-timeout': '7m flag',
    'pending-action': 'fail deployment/web',
  });
  const [deadline, ttl] = report.next.filter(({ at }) => at);
  t.equal(deadline.at, metadata.annotations[MARKS.pendingDeadline], "the time is the controller's own");
  t.match(deadline.text, /will be failed because .*image-timeout of 7m.*cannot pull/);
  t.equal(Date.parse(ttl.at), Date.parse(web.metadata.creationTimestamp) + 7_200_000, "its Deployment's ttl follows");

  const text = await tether(['-n', shop.name, 'explain', 'deployments.apps/web'], env);
  t.match(text.stdout, new RegExp(`teardown-timeout +5m +namespace/${shop.name}\n`));
  t.match(text.stdout, /\(in 1h5\dm\): deployment\/web will be deleted because its ttl of 2h is over/);
  const missing = await tether(['explain', 'deploy/web'], env);
  t.match(missing, {
    code: 1,
    stderr: /^error: there is no deployment\/web in the namespace default, and the history .* has nothing on it\n$/,
  });
  const partial = await tether(['explain', 'deploy/healthy', '-n', 'leaky'], cluster.as('viewer').env);
  t.match(partial, { code: 2, stdout: /mode: unknown[^]*Unknown: its namespace could not be read/ });
});

await t.test('status, with a service', async (t) => {
  const shop = await cluster.namespace({ mode: 'enforce' });
  await shop.create(deployment('slow', { grace: 600 }));
  await shop.create(deployment('frozen', { replicas: 0 }));
  await inPhase(shop, 'Running', 1);
  const policy = await foreignWebhook(t, cluster, {
    namespace: shop,
    rules: [{ resources: ['deployments'], operations: ['UPDATE'] }],
    handler: () => 'a change \u001b[2J freeze',
  });
  await Promise.all(['slow', 'frozen'].map((name) => shop.remove('Deployment', name)));
  await waitFor('the refusal', async () =>
    (await shop.list('Event')).some(({ reason }) => reason === 'ReleaseRefused'),
  );
  await waitFor('the teardown', async () => (await shop.list('Pod'))[0].metadata.deletionTimestamp);

  const { code, stdout } = await tether(['status'], env);
  t.equal(code, 0);
  t.match(stdout, /^kube-tether is working\.[^]*webhook +ok/);
  t.match(stdout, new RegExp(`Managed namespaces[^]*${shop.name} +enforce`));
  t.match(stdout, /Waiting parents \(1\)\n.*deployment\/slow .*Waiting for 1 pod: pod\/slow-.* grace period/);
  t.match(
    stdout,
    /Finalizer removal refused \(1\)\n.*deployment\/frozen .*review.foreign.example.*a change \\u001b\[2J freeze/,
  );
  const unproven = await tetherJson(['status'], cluster.as('viewer').env);
  t.match(unproven, { code: 2, report: { working: null } }, 'without rights it cannot tell, and does not guess');
  await policy.remove();
});

await t.test('serve does not take over from a service that runs', async (t) => {
  const registration = () => cluster.get('MutatingWebhookConfiguration', NAME);
  const before = await registration();
  await t.rejects(startService(t, cluster, { kubeconfig: cluster.kubeconfig }), {
    message: /error: kube-tether already runs in \S+, from the namespace tether-system; uninstall it first/,
  });
  t.same(await registration(), before);
});

await t.test('status, with a service that has stopped', async (t) => {
  await service.stop();
  const down = await tetherJson(['status'], env);
  t.equal(down.code, 1);
  t.match(checkIn(down, 'url'), { result: 'failed', detail: 'ECONNREFUSED' });
  t.match(checkIn(down, 'webhook'), { result: 'failed', detail: 'connection refused' });
  t.match(checkIn(down, 'leader'), { result: 'failed', detail: `nobody holds lease/${NAME} in ${OWN}` });

  for (const [issuedAt, detail] of [
    [Date.now(), 'CA mismatch'],
    [Date.now() - 86_400_000, 'it expired at'],
  ]) {
    const { cert, key } = await issue(['127.0.0.1'], issuedAt, 3_600_000);
    const other = createServer({ cert, key }).listen(service.port, '127.0.0.1');
    await once(other, 'listening');
    t.match(checkIn(await tetherJson(['status'], env), 'certificate'), { result: 'failed', detail }, detail);
    await once(other.close(), 'close');
  }
  await service.restart();
  await waitFor('a leader', async () => (await cluster.in(OWN).get('Lease', NAME)).spec.holderIdentity);
});

await t.test('uninstall', async (t) => {
  const shop = await cluster.namespace({ mode: 'enforce' });
  const locked = await cluster.namespace({ mode: 'enforce' });
  await shop.create(deployment('web', { finalizers: ['example.com/backup'] }));
  await shop.create(deployment('api'));
  await shop.create(job('nightly'));
  await shop.create(pod('shell', { labels: { [LABELS.scratch]: 'run' } }));
  await shop.create(pod('migrate', { labels: { [LABELS.exclusive]: 'db' } }));
  const metadata = { name: 'early', annotations: { [KEYS.owner]: 'deploy/later' } };
  await shop.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
  await locked.create(deployment('frozen'));
  const finalizersOf = async (kind, name) => (await shop.get(kind, name)).metadata.finalizers;
  t.same(await finalizersOf('Job', 'nightly'), [FINALIZER, 'foregroundDeletion'], 'the Job starts out stamped');
  t.ok((await shop.get('ConfigMap', 'early')).metadata.labels[LABELS.awaitsOwner], 'and so does the ConfigMap');

  const unasked = await tether(['uninstall'], cluster.env);
  t.match(unasked, { code: 1, stderr: /^error: .*no terminal.*--yes\n$/ }, 'with no terminal it wants --yes');
  const elsewhere = await tether(['uninstall', '--yes', '-n', 'default'], cluster.env);
  t.match(elsewhere, { code: 1, stderr: /registered from the namespace tether-system, not default/ });
  const running = await tether(['uninstall', '--yes'], cluster.env);
  t.match(running, { code: 1, stderr: /still runs as \S+, which renews the Lease/ }, 'it stops at a live service');
  t.ok(await cluster.get('MutatingWebhookConfiguration', NAME), 'none of these removed the registration');

  const own = cluster.in(OWN);
  const podLabels = { 'app.kubernetes.io/name': NAME, 'app.kubernetes.io/component': 'server' };
  const dead = await cluster.addNode('dead', { taints: [{ key: 'dead', effect: 'NoSchedule' }] });
  await own.create(deployment(NAME, { podLabels, podSpec: { nodeName: 'dead' } }));
  await waitFor('the pod of the service', async () => (await own.list('Pod'))[0]?.status.phase === 'Running');
  await dead.stop();
  await runningPods(shop, 'api', 1);
  await pinOnePod(shop, 'api');
  await shop.remove('Deployment', 'api');
  await service.kill();
  t.ok(isHeld(await shop.get('Deployment', 'api')), 'a parent is left waiting');
  const policy = await foreignWebhook(t, cluster, {
    namespace: locked,
    rules: [{ resources: ['deployments'], operations: ['UPDATE'] }],
    handler: () => 'a change freeze is on',
  });

  const stamped = [...WORKLOAD_KINDS, ...OTHER_KINDS].map((kind) => KINDS[kind].plural);
  const configurations = ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'];
  await grant(cluster, 'hook', [
    { resources: stamped, verbs: ['get', 'list', 'patch'] },
    { resources: configurations, resourceNames: [NAME], verbs: ['get', 'delete'] },
  ]);
  const inOwnNamespace = [
    { resources: ['secrets'], resourceNames: [CERTIFICATE_SECRET, 'kube-tether-key'], verbs: ['get', 'delete'] },
    { resources: ['leases'], verbs: ['get', 'list', 'delete'] },
    { resources: ['configmaps'], resourceNames: ['kube-tether-pause', 'kube-tether-approvals'], verbs: ['delete'] },
    { resources: ['deployments/scale'], resourceNames: [NAME], verbs: ['patch'] },
  ];
  await grant(cluster, 'hook', inOwnNamespace, OWN);
  const asHook = cluster.as('hook').env;

  const refused = await tether(['uninstall', '--yes'], asHook);
  t.equal(refused.code, 1, 'a refusal fails it');
  t.match(
    refused.stdout,
    new RegExp(`deployment/frozen in ${locked.name} .*review.foreign.example.*a change freeze is on`),
  );
  t.match(refused.stderr, /Going on without pod\/kube-tether-/, 'a pod on a dead node does not block it');
  t.equal((await own.get('Deployment', NAME)).spec.replicas, 0, 'the service is scaled to zero');
  t.same(await finalizersOf('Deployment', 'web'), ['example.com/backup'], "others' finalizers stay");
  t.equal(await finalizersOf('Job', 'nightly'), undefined, 'a Job loses both of ours');
  t.equal(await shop.get('Deployment', 'api'), undefined, 'a parent that was waiting goes');
  t.notOk((await shop.get('Pod', 'shell')).metadata.labels?.[LABELS.scratch], 'the scratch label goes');
  t.notOk((await shop.get('ConfigMap', 'early')).metadata.labels?.[LABELS.awaitsOwner], 'and awaits-owner');
  for (const kind of ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration']) {
    t.equal(await cluster.get(kind, NAME), undefined, `the ${kind} is gone`);
  }
  t.same([await own.list('Lease'), await own.list('Secret')], [[], []], 'and so are the Leases and the Secret');

  await policy.remove();
  const again = await tetherJson(['-n', OWN, 'uninstall', '--yes'], asHook);
  t.match(again, { code: 0, report: { uninstalled: true, namespace: OWN } }, 'a second run finishes the job');
  t.same(again.report.deleted, []);
  const left = await Promise.all(PARENT_KINDS.slice(0, -1).map((kind) => cluster.list(kind, { namespace: null })));
  t.notMatch(JSON.stringify(left.flat().map((each) => each.metadata.finalizers)), FINALIZER, 'no finalizer is left');
  await locked.remove('Deployment', 'frozen');
  t.equal(await locked.get('Deployment', 'frozen'), undefined, 'a Deployment can be deleted');
});
