// The service under its policy: what it says of it, what it does when refused, and that it can always let go.
import t from 'tap';
import { FINALIZER, LABELS, NAME } from '#dist/src/model/names.js';
import { CONFIGURATION_KINDS } from '#dist/webhooks/configurations.js';
import {
  configMap,
  deployment,
  foreignWebhook,
  job,
  pod,
  recordDeletions,
  startCluster,
  startService,
} from '../support/index.js';
import { claim, releaseWith } from '../support/named-kinds.js';
import {
  annotate,
  eventOn,
  eventually,
  gone,
  isLive,
  laterDeadline,
  markOf,
  NOWHERE,
  once,
  set,
} from '../support/outcomes.js';
import { BINDING, POLICY } from '../support/own-policy.js';
import { kubeconfigOfAccount } from '../support/service-account.js';
import { tether, tetherJson } from '../support/tether.js';
import { runningTree } from '../support/trees.js';

const HOOK = `${NAME}-uninstall`;
const TOUCHED = 'example.com/touched';
// No node takes the chart's pods, so the test can do the hook's work itself.
const VALUES = { lifetimeKinds: ['pvc'], nodeSelector: NOWHERE.nodeSelector };

const cluster = await startCluster(t, { users: [{ name: 'tenant' }] });
const own = cluster.in(NAME);
const release = await releaseWith(cluster, VALUES);
const service = await startService(t, cluster, { ...release, mayBeRefused: true });

const policyChecks = (pattern, env = cluster.env) =>
  eventually(`status to say ${pattern}`, async () => {
    const checks = (await tetherJson(['status'], env)).report.checks.filter(({ check }) => check === 'policy');
    return checks.some(({ detail }) => pattern.test(detail)) && checks;
  });

await t.test('status says whether the policy is in force', async (t) => {
  const inForce = [{ result: 'ok', detail: `it is in force, and confines system:serviceaccount:${NAME}:${NAME}` }];
  t.match(await policyChecks(/is in force/, cluster.as('tenant').env), inForce, 'to anybody');
  const setActions = (action) =>
    cluster.patch(BINDING, NAME, { spec: { validationActions: [action] } }, { fieldManager: 'helm' });
  await setActions('Warn');
  t.match(await policyChecks(/NOT/), [{ result: 'warning', detail: 'does not have the action Deny' }]);
  await setActions('Deny');

  await releaseWith(cluster, { ...VALUES, policy: { enabled: false } });
  t.match(await policyChecks(/NOT/), [{ result: 'warning', detail: `there is no ${POLICY}` }]);
  await releaseWith(cluster, VALUES);
  await service.restart({ kubeconfig: cluster.kubeconfig });
  t.match(await policyChecks(/NOT/), [{ result: 'warning', detail: 'another account than admin' }]);
  await service.restart();
});

const isOurs = ({ userInfo }) => userInfo.username.endsWith(`:${NAME}`);
const TOUCH = [{ op: 'add', path: `/metadata/annotations/${TOUCHED.replace('/', '~1')}`, value: 'x' }];

await t.test('a write that is refused only once, as it can be at an opt-in, is made after all', async (t) => {
  const ns = await cluster.namespace();
  await ns.create(deployment('web', { replicas: 0 }));
  await ns.create(configMap('site', set({ owner: 'deploy/web' })));
  let writes = 0;
  await foreignWebhook(t, cluster, {
    namespace: ns,
    mutates: 'after',
    rules: [{ resources: ['configmaps'], operations: ['UPDATE'] }],
    handler: (request) => (isOurs(request) && writes++ === 0 ? TOUCH : []),
  });
  await cluster.patch('Namespace', ns.name, { metadata: { labels: { [LABELS.mode]: 'enforce' } } });
  await once(ns, 'ConfigMap', 'site', ({ metadata }) => metadata.ownerReferences);
  t.match(service.refusals(), { length: 1, 0: 'configmaps "site" is forbidden' });
});

await t.test('where another webhook changes our writes', async (t) => {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.create(pod('app', set({ 'expiry-notice': '1s' })));
  const deletions = await recordDeletions(t, ns);
  const web = await runningTree(ns, 'Deployment', 'web', { grace: 5 });
  // So that only a notice stands between the pod and the end that it is given below.
  await laterDeadline(ns, 2);
  await foreignWebhook(t, cluster, {
    namespace: ns,
    mutates: 'after',
    rules: [{ resources: ['pods', 'deployments', 'replicasets'], operations: ['UPDATE'] }],
    handler: (request) => (isOurs(request) ? TOUCH : []),
  });

  await annotate(ns, 'Pod', 'app', { 'idle-ttl': '1s' });
  const [, refused] = await policyChecks(new RegExp(`refused.* in ${ns.name}`));
  t.match(refused, { result: 'warning', detail: new RegExp(`in ${ns.name}: .* this write changes ${TOUCHED}`) });
  t.match(service.refusals().at(-1), `pods "app" is forbidden`);
  t.ok((await service.metrics()).sum('kube_tether_policy_refusals_total') > 0);
  await eventOn(ns, 'app', 'WaitingToSee', /its notice could not be written/);
  t.ok(await isLive(ns, 'Pod', 'app'), 'an object whose notice cannot be written is kept');
  t.equal(
    (await service.metrics()).sum('kube_tether_queue_retries_total', { queue: 'notices' }),
    0,
    'it is not retried as a fault is',
  );

  await ns.remove('Deployment', 'web');
  t.same(await deletions.outlived(web), [], 'a release passes, in order');

  await releaseWith(cluster, { ...VALUES, policy: { othersKeys: [TOUCHED] } });
  await service.restart();
  await t.resolves(gone(ns, 'Pod', 'app'), 'policy.othersKeys is the cure');
});

await t.test('tether free works as our account, in any namespace, with the service down', async (t) => {
  const [managed, left] = await Promise.all([1, 2].map(() => cluster.namespace({ mode: 'enforce' })));
  for (const ns of [managed, left]) {
    for (const name of ['live', 'dying']) await ns.create(job(name, { spec: { suspend: true } }));
  }
  await service.stop();
  await cluster.patch('Namespace', left.name, { metadata: { labels: { [LABELS.mode]: null } } });
  await eventually('the opt-out', () => left.remove('Job', 'dying').catch(() => false));
  for (const ns of [managed, left]) {
    const result = await tether(['free', '-n', ns.name, '--yes'], { KUBECONFIG: release.kubeconfig });
    t.match(result, { code: 0, stdout: 'Freed 2 objects.' });
    t.notOk((await ns.get('Job', 'live')).metadata.finalizers);
  }
  t.notOk(await left.get('Job', 'dying'));
});

const hookObjects = async () => {
  const kinds = ['ServiceAccount', 'Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'];
  return (await Promise.all(kinds.map((kind) => own.get(kind, HOOK)))).filter(Boolean).length;
};

await t.test('helm uninstall has an account of its own, which the policy does not hold up', async (t) => {
  await service.restart();
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.create(deployment('web', { replicas: 0 }));
  await ns.create(claim('data', set({ ttl: '1h' }, { finalizers: [FINALIZER] })));
  await once(ns, 'PersistentVolumeClaim', 'data', (each) => markOf(each, 'terms'));
  await service.stop();
  await foreignWebhook(t, cluster, {
    namespace: ns,
    mutates: 'after',
    rules: [{ resources: ['deployments'], operations: ['UPDATE'] }],
    handler: () => [{ op: 'add', path: '/spec/minReadySeconds', value: 1 }],
  });
  t.equal(await hookObjects(), 0, 'which does not exist before');
  for (const helm of ['helm3', 'helm']) {
    t.match(await own[helm](['uninstall', NAME, '--timeout=1s']), { code: 1 });
    t.equal(await hookObjects(), 0, `nor after a hook that has failed, with ${helm}`);
  }

  const failed = (await own.get('Job', HOOK)).metadata.uid;
  const uninstalling = own.helm(['uninstall', NAME]);
  const { metadata } = await once(own, 'Job', HOOK, (each) => each.metadata.uid !== failed);
  const labelSelector = `batch.kubernetes.io/controller-uid=${metadata.uid}`;
  const hook = await eventually("the hook's pod", async () => (await own.list('Pod', { labelSelector }))[0]);
  const KUBECONFIG = await kubeconfigOfAccount(cluster, NAME, hook.spec.serviceAccountName);
  t.match(await tether(hook.spec.containers[0].args, { KUBECONFIG }), { code: 0, stdout: 'is uninstalled' });
  await own.patch('Pod', hook.metadata.name, { status: { phase: 'Succeeded' } }, { subresource: 'status' });
  t.match(await uninstalling, { code: 0 });

  t.notOk((await ns.get('Deployment', 'web')).metadata.finalizers);
  t.equal(await hookObjects(), 0, 'nor afterwards');
  for (const kind of [...CONFIGURATION_KINDS, POLICY, BINDING]) t.notOk(await cluster.get(kind, NAME), `no ${kind}`);
  t.same([await own.list('Secret'), await own.list('Lease')], [[], []]);
});
