// What the service's own token may and may not do, as docs/security.md lists it.
import t from 'tap';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { DEADLINE_CONDITION, FINALIZER, FOREGROUND, HISTORY_MAP, LABELS, MARKS, NAME } from '#dist/src/model/names.js';
import { CONFIGURATION_KINDS, webhooksOf } from '#dist/webhooks/configurations.js';
import { rawApi } from '../support/api.js';
import { configMap, deployment, job, ownerReference, pod, startCluster } from '../support/index.js';
import { defineKind, releaseWith, secret } from '../support/named-kinds.js';
import { eventually, gone, inPhase, NOWHERE, once, ours } from '../support/outcomes.js';
import { POLICY } from '../support/own-policy.js';

const HOLD = 'example.com/hold';
const [MUTATING, VALIDATING] = CONFIGURATION_KINDS;
const HELM_RELEASE = 'meta.helm.sh/release-name';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const cluster = await startCluster(t);
const widget = await defineKind(cluster, 'Widget', 'example.com');
const { kubeconfig } = await releaseWith(cluster, {
  lifetimeKinds: ['namespaces', 'secrets'],
  parentKinds: ['widgets.example.com'],
  policy: { hosts: [] },
});
const client = new KubeClient({ kubeconfig });
t.teardown(() => client.close());
// The client would remember a refusal. These requests are each to reach the API server.
client.refusals.check = () => undefined;
const token = (namespace) => rawApi(client, namespace);

/** One of everything, and for each of the user's marks one that is theirs. */
async function furnish(name, labels) {
  if (await cluster.get('Namespace', name)) await cluster.patch('Namespace', name, { metadata: { labels } });
  else await cluster.namespace({ name, labels });
  const ns = cluster.in(name);
  const annotations = {
    theirs: '1',
    [HELM_RELEASE]: 'shop',
    [LAST_APPLIED]: '{}',
    ...ours({ 'keep-until': 'forever' }),
  };
  const web = await ns.create(
    deployment('web', { replicas: 0, labels: { app: 'web' }, annotations, finalizers: [HOLD] }),
  );
  const plain = ownerReference(web, {});
  await Promise.all([
    ns.create(pod('app', { podSpec: NOWHERE })),
    ns.create(
      pod('child', { podSpec: NOWHERE, ownerReferences: [plain], annotations: ours({ owner: 'deploy/web-api' }) }),
    ),
    ns.create(job('work', { spec: { suspend: true } })),
    ns.create({ ...configMap('settings'), data: { key: 'value' } }),
    ns.create(secret('password')),
    ns.create(widget('db', {}, { size: 1 })),
    ns.create({ ...configMap('front'), kind: 'Service', spec: { ports: [{ port: 80 }], selector: { app: 'web' } } }),
  ]);
  await once(ns, 'Pod', 'app', ({ status }) => status.conditions);
  await once(ns, 'Job', 'work', ({ status }) => status.conditions);
  return { ...ns, plain };
}

await eventually('the first service accounts', () => cluster.in('kube-system').get('ServiceAccount', 'default'));
const [enforced, audited, ...unmanaged] = await Promise.all([
  furnish('enforced', ours({ mode: 'enforce', profile: 'preview' })),
  furnish('audited', ours({ mode: 'audit' })),
  furnish('unlabelled'),
  furnish('opted-out', ours({ mode: 'off' })),
  // The label does not make these two managed.
  furnish('kube-system', ours({ mode: 'enforce' })),
  furnish(NAME, ours({ mode: 'enforce' })),
]);

const DRY = { dryRun: 'All' };
const patch = (kind, name, body, options) => (api) => api.patch(kind, name, body, { ...DRY, ...options });
const edit = (kind, name, metadata) => patch(kind, name, { metadata });
const status = (kind, name, body, more) =>
  patch(kind, name, { status: body, ...more }, { subresource: 'status', type: 'strategic' });
const remove = (kind, name) => (api) => api.remove(kind, name, { dryRun: ['All'] });
const create = (object) => (api) => api.create(object, DRY);
const apply = (object) => patch(object.kind, object.metadata.name, object, { type: 'apply' });
const condition = (type) => ({ conditions: [{ type, status: 'True' }] });
const owned = (reference) => ({ ownerReferences: [reference], annotations: { [MARKS.boundTo]: reference.uid } });
const containers = [{ name: 'main', image: 'localhost/other:1' }];

const seen = new Set();

/** Each attempt is a request that the administrator may make, so that nothing else can be what refuses it. */
async function assertRefused(t, places, attempts) {
  for (const ns of places) {
    for (const [title, attempt, why] of attempts) {
      await attempt(ns, ns);
      const { code, message } = await attempt(token(ns.name), ns).catch((error) => error);
      t.match({ code, message }, { code: 403, message: why }, `${title}, in ${ns.name}`);
      seen.add(message);
    }
  }
}

await t.test('it deletes only under enforce, and only what can be managed', async (t) => {
  const why = 'deletes only in a managed namespace under enforce';
  const objects = { Pod: 'app', Deployment: 'web', Job: 'work', ConfigMap: 'settings', Service: 'front' };
  const noDelete = 'only in a managed namespace under enforce';
  await assertRefused(
    t,
    [audited, ...unmanaged],
    [
      ...Object.entries({ ...objects, Secret: 'password', Widget: 'db' }).map(([kind, name]) => [
        `deleting a ${kind}`,
        remove(kind, name),
        why,
      ]),
      ['a deadline', patch('Pod', 'app', { spec: { activeDeadlineSeconds: 1 } }), 'fails a pod only under enforce'],
      ['a failed phase', status('Pod', 'app', { phase: 'Failed' }), /under enforce/],
      ['a disruption', status('Pod', 'app', condition('DisruptionTarget')), /under enforce/],
      ['failing a Job', status('Job', 'work', condition('FailureTarget')), /under enforce/],
      ['an owner', (api, { plain }) => edit('Pod', 'app', owned(plain))(api), noDelete],
      ['a finalizer', edit('Deployment', 'web', { finalizers: [HOLD, FINALIZER] }), noDelete],
    ],
  );
  const clusters = await cluster.namespace({ name: 'openshift-config', mode: 'enforce' });
  const deletable = [audited, clusters, ...unmanaged.filter(({ name }) => name !== 'kube-system')];
  await assertRefused(t, deletable, [['the Namespace', (api, { name }) => remove('Namespace', name)(api), why]]);
});

await t.test('it changes no spec or data, and nothing that is not its own', async (t) => {
  const [spec, marks] = ['changes no spec or data', 'changes only its own marks'];
  const [finalizers, references] = ['only its own finalizers', 'only the owner references that it wrote'];
  const set = (kind, name, entries) => edit(kind, name, { annotations: entries });
  const label = (key, value) => (api, ns) => edit('Namespace', ns.name, { labels: { [key]: value } })(api);
  const controlling = (api, { plain }) => edit('Pod', 'app', owned({ ...plain, controller: true }))(api);
  await assertRefused(
    t,
    [enforced, audited, ...unmanaged],
    [
      ["a pod's image", patch('Pod', 'app', { spec: { containers } }, { type: 'strategic' }), spec],
      [
        'that, beside a deadline',
        patch('Pod', 'app', { spec: { containers, activeDeadlineSeconds: 1 } }, { type: 'strategic' }),
        spec,
      ],
      ['a template', patch('Deployment', 'web', { spec: { template: { spec: { containers } } } }), spec],
      ['replicas', patch('Deployment', 'web', { spec: { replicas: 3 } }), spec],
      ["a Job's deadline", patch('Job', 'work', { spec: { activeDeadlineSeconds: 1 } }), spec],
      ['a selector', patch('Service', 'front', { spec: { selector: { app: 'other' } } }), spec],
      ['data', patch('ConfigMap', 'settings', { data: { key: 'other' } }), spec],
      ['removing all data', patch('ConfigMap', 'settings', { data: null }), spec],
      ['a Secret', patch('Secret', 'password', { stringData: { key: 'other' } }), spec],
      ['a custom resource', patch('Widget', 'db', { spec: { size: null } }), spec],
      ['its status, where that is no subresource', patch('Widget', 'db', { status: { ready: true } }), spec],
      ["a pod's address", status('Pod', 'app', { podIP: '10.0.0.1' }), /status/],
      ["a pod's readiness", status('Pod', 'app', condition('Ready')), /status/],
      ['a pod as succeeded', status('Pod', 'app', { phase: 'Succeeded' }), /status/],
      ["removing the scheduler's condition", status('Pod', 'app', { conditions: null }), /status/],
      ["a Job's counts", status('Job', 'work', { failed: 1 }), /status/],
      ['a label by way of the status', status('Pod', 'app', {}, { metadata: { labels: { app: 'web' } } }), marks],
      ['a label', edit('Pod', 'app', { labels: { app: 'web' } }), `${marks}, and this write changes app`],
      ['removing a label', edit('Deployment', 'web', { labels: { app: null } }), marks],
      ['an annotation', set('Deployment', 'web', { theirs: '2' }), marks],
      ['removing an annotation', set('Deployment', 'web', { theirs: null }), marks],
      ["Helm's, on a live parent", set('Deployment', 'web', { [HELM_RELEASE]: 'shop (still terminating)' }), marks],
      ["kubectl's, on a live parent", set('Deployment', 'web', { [LAST_APPLIED]: null }), marks],
      ['a lifetime', set('Deployment', 'web', ours({ ttl: '1s' })), marks],
      ['an owner by name', set('Deployment', 'web', ours({ owner: 'pod/app' })), marks],
      ["removing a user's keep-until", set('Deployment', 'web', ours({ 'keep-until': null })), marks],
      ['an exclusive key', edit('Pod', 'app', { labels: { [LABELS.exclusive]: 'db' } }), marks],
      ['a generateName', edit('Deployment', 'web', { generateName: 'other-' }), 'no other field of the metadata'],
      ["another tool's finalizer", edit('Deployment', 'web', { finalizers: [HOLD, 'example.com/more'] }), finalizers],
      ['removing that', edit('Deployment', 'web', { finalizers: null }), finalizers],
      ['foregroundDeletion with no mark', edit('Deployment', 'web', { finalizers: [HOLD, FOREGROUND] }), finalizers],
      ['our finalizer on what is no parent', edit('ConfigMap', 'settings', { finalizers: [FINALIZER] }), finalizers],
      ['a controller', controlling, references],
      ['an owner with no mark', (api, { plain }) => edit('Pod', 'app', { ownerReferences: [plain] })(api), references],
      ["removing a user's owner", edit('Pod', 'child', { ownerReferences: null }), references],
      [
        'another mode',
        (api, ns) =>
          label(LABELS.mode, ns === audited || !ns.name.match(/^(enforced|kube)/) ? 'enforce' : 'audit')(api, ns),
        'never changes the label mode',
      ],
      ['a profile', label(LABELS.profile, 'other'), 'never changes the label mode or profile'],
      ['Pod Security', label('pod-security.kubernetes.io/enforce', 'privileged'), marks],
      ['a ConfigMap of another name', apply(configMap('other')), 'configmaps "other" is forbidden'],
    ],
  );
  await assertRefused(t, [enforced], [['opting out', label(LABELS.mode, null), 'never changes the label mode']]);
});

await t.test('outside managed namespaces it only takes its own off', async (t) => {
  const why = 'outside a managed namespace, kube-tether only takes its own marks off';
  const history = { ...configMap(HISTORY_MAP), data: { entries: '' } };
  await assertRefused(t, unmanaged, [
    ['a mark', edit('Deployment', 'web', { annotations: { [MARKS.asleep]: '{}' } }), why],
    ['a label of its own', edit('Pod', 'app', { labels: { [LABELS.scratch]: 'run' } }), why],
    ['the record of who owns which field', edit('Deployment', 'web', { managedFields: [{}] }), why],
    ['its condition', status('Pod', 'app', condition(DEADLINE_CONDITION)), 'only in a managed namespace'],
  ]);
  const elsewhere = unmanaged.filter(({ name }) => name !== NAME);
  await assertRefused(t, elsewhere, [['a history', apply(history), 'creates only its own objects']]);
  await elsewhere[0].create(history);
  const overwrite = patch('ConfigMap', HISTORY_MAP, { data: { entries: 'more' } });
  await assertRefused(t, [elsewhere[0]], [['adding to one', overwrite, 'only in a managed namespace']]);
  const other = apply({ ...history, data: { 'dashboard.json': '{}' } });
  await assertRefused(t, [enforced], [['other data in the history', other, 'nothing but entries']]);
});

await t.test('in its own namespace it writes only its own objects', async (t) => {
  const own = cluster.in(NAME);
  await own.create({ ...configMap(`${NAME}-pause`), data: { cluster: '{}' } });
  const annotations = { 'kubernetes.io/service-account.name': NAME };
  const lasting = { ...secret(`${NAME}-key`, { annotations }, {}), type: 'kubernetes.io/service-account-token' };
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'other' } };
  const release = { labels: { owner: 'helm', name: NAME } };
  await assertRefused(
    t,
    [own],
    [
      ['a token that never expires', create(lasting), 'nothing but certificates and keys'],
      ["a release of Helm's", create(secret(`sh.helm.release.v1.${NAME}.v9`)), 'creates only its own objects'],
      ['that, in its own Secret', create(secret(`${NAME}-key`, release, { release: '' })), 'nothing but certificates'],
      ['another Lease', create(lease), 'creates only its own objects'],
      ['its Deployment', patch('Deployment', NAME, { spec: { replicas: 0 } }), 'changes no spec or data'],
      [
        'that, by scale',
        patch('Deployment', NAME, { spec: { replicas: 0 } }, { subresource: 'scale' }),
        'cannot patch',
      ],
      ['its Service', patch('Service', NAME, { spec: { selector: { app: 'other' } } }), 'changes no spec or data'],
      ['ending a pause', remove('ConfigMap', `${NAME}-pause`), 'deletes only'],
      ['the policy', remove(POLICY, NAME), 'cannot delete'],
      ['its binding', remove(`${POLICY}Binding`, NAME), 'cannot delete'],
    ],
  );
});

const configuration = (kind, webhooks, name = NAME) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  metadata: { name },
  webhooks,
});

await t.test('it registers only its own webhooks, on its own Service, for the namespaces that opted in', async (t) => {
  for (const kind of CONFIGURATION_KINDS) {
    const real = webhooksOf(kind, { namespace: NAME }, '');
    const [first, onNamespaces] = [real[0], real.find(({ name }) => name.startsWith('namespaces.'))];
    const [inModes, manageable] = first.namespaceSelector.matchExpressions;
    const rule = (more) => ({ rules: [{ ...first.rules[0], apiGroups: ['*'], resources: ['*'], ...more }] });
    const service = (more) => ({ clientConfig: { service: { ...first.clientConfig.service, ...more } } });
    const selector = (...matchExpressions) => ({ namespaceSelector: { matchExpressions } });
    const [calls, matches, keeps] = [
      'calls its own Service',
      'matches only Namespaces',
      'keeps its namespace selector',
    ];
    const changes = [
      ['a URL', { clientConfig: { url: 'https://127.0.0.1:1/' } }, calls],
      ['another Service', service({ name: 'other' }), calls],
      ['one in another namespace', service({ namespace: 'enforced' }), calls],
      ['cluster-wide kinds', rule({ scope: 'Cluster' }), matches],
      ['kinds of any scope', rule({ scope: '*' }), matches],
      ['no selector', { namespaceSelector: {} }, keeps],
      ['any mode', selector(manageable), keeps],
      ['the mode off', selector({ ...inModes, values: ['enforce', 'off'] }, manageable), keeps],
      ['kube-system', selector(inModes, { ...manageable, values: manageable.values.slice(1) }), keeps],
      ['pods everywhere, under an exempt name', { ...onNamespaces, rules: first.rules }, matches],
      ['blocking the Namespace kube-system', { ...onNamespaces, failurePolicy: 'Fail', namespaceSelector: {} }, keeps],
    ];
    const written = (change) => configuration(kind, [real[1], { ...first, ...change }]);
    const other = create(configuration(kind, real, 'other'));
    await assertRefused(t, [enforced], [[`another ${kind}`, other, 'no webhook configuration but its own two']]);
    await assertRefused(
      t,
      [enforced],
      changes.map(([title, change, why]) => [`creating ${title}`, create(written(change)), why]),
    );

    await t.resolves(token().create(configuration(kind, real)), 'what the service registers in a cluster passes');
    await assertRefused(
      t,
      [enforced],
      changes.map(([title, change, why]) => [title, patch(kind, NAME, written(change)), why]),
    );
    await cluster.remove(kind, NAME);
  }
});

await t.test('each rule of the policy has refused one of those', async (t) => {
  const { spec, status } = await once(cluster, POLICY, NAME, (each) => each.status.typeChecking);
  const unused = spec.validations.filter(({ message }) => ![...seen].some((each) => each?.includes(message)));
  t.same(unused, []);
  t.same(status.typeChecking, {}, 'and Kubernetes has no warning about it');
});

await t.test('a stolen token can still', async (t) => {
  const [there, [outside]] = [token(enforced.name), unmanaged];

  await t.test('read workloads, ConfigMaps and named kinds everywhere', async (t) => {
    const system = token('kube-system');
    t.match(await system.get('Pod', 'app'), { spec: { containers: [{ name: 'main' }] } });
    t.ok((await system.list('ConfigMap')).some(({ data }) => data?.key === 'value'));
    t.equal((await system.get('Secret', 'password')).data.key, btoa('value'));
  });

  await t.test('forge its marks and its history in a managed namespace', async (t) => {
    const marked = await token(audited.name).patch('Pod', 'app', {
      metadata: { annotations: { [MARKS.createdBy]: 'x' } },
    });
    t.equal(marked.metadata.annotations[MARKS.createdBy], 'x');
    for (const api of [there, token(NAME)]) {
      await api.patch('ConfigMap', HISTORY_MAP, configMap(HISTORY_MAP, { labels: { any: 'label' } }), {
        type: 'apply',
      });
      t.match(await api.patch('ConfigMap', HISTORY_MAP, { data: { entries: 'x' } }), { data: { entries: 'x' } });
    }
  });

  await t.test("claim a user's plain reference by a forged mark there, and take it off", async (t) => {
    const api = token(audited.name);
    await api.patch('Pod', 'child', { metadata: { annotations: { [MARKS.boundTo]: audited.plain.uid } } });
    t.notOk((await api.patch('Pod', 'child', { metadata: { ownerReferences: null } })).metadata.ownerReferences);
    await audited.create(job('cascading', { finalizers: [FOREGROUND], spec: { suspend: true } }));
    await api.patch('Job', 'cascading', { metadata: { annotations: { [MARKS.cascade]: 'true' } } });
    t.notOk((await api.patch('Job', 'cascading', { metadata: { finalizers: null } })).metadata.finalizers);
  });

  await t.test('take its stamps off anywhere, and change a parent as it releases it', async (t) => {
    const stamps = { labels: { [LABELS.awaitsOwner]: 'true' }, annotations: { [MARKS.cascade]: 'true' } };
    await outside.create(job('stamped', { ...stamps, finalizers: [FINALIZER, FOREGROUND], spec: { suspend: true } }));
    const bare = { labels: { [LABELS.awaitsOwner]: null }, annotations: { [MARKS.cascade]: null }, finalizers: null };
    t.notOk((await token(outside.name).patch('Job', 'stamped', { metadata: bare })).metadata.finalizers);

    await outside.create(deployment('dying', { replicas: 0, finalizers: [FINALIZER, HOLD] }));
    await outside.remove('Deployment', 'dying');
    const release = (finalizers) => ({
      metadata: { finalizers, labels: ours({ mode: 'off' }) },
      spec: { replicas: 1 },
    });
    await t.rejects(token(outside.name).patch('Deployment', 'dying', release(null)), /only its own finalizers/);
    const { metadata } = await token(outside.name).patch('Deployment', 'dying', release([HOLD]));
    const { status } = await once(
      outside,
      'Deployment',
      'dying',
      (each) => each.status.observedGeneration >= metadata.generation,
    );
    t.notOk(status.replicas, 'which starts no pod');
  });

  await t.test('write Events anywhere, ask who may do what, and get a token for the kubelets', async (t) => {
    const involvedObject = { kind: 'Pod', namespace: 'kube-system', name: 'app' };
    await t.resolves(token('kube-system').create({ ...configMap('news'), kind: 'Event', involvedObject }));
    const spec = { user: 'anybody', resourceAttributes: { verb: 'get', resource: 'secrets' } };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec };
    t.equal((await token().create(review)).status.allowed, false);
    const tokenOf = (name) => client.call('POST', `/api/v1/namespaces/${NAME}/serviceaccounts/${name}/token`, {});
    t.ok((await tokenOf(`${NAME}-kubelet`)).status.token);
    await t.rejects(tokenOf(NAME), { code: 403 });
  });

  await t.test('hold the Lease, and read and replace its certificate and key', async (t) => {
    const own = token(NAME);
    const spec = { holderIdentity: 'somebody' };
    t.match(await own.create({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: NAME }, spec }), {
      spec,
    });
    await own.create(secret(`${NAME}-tls`, {}, { 'tls.key': 'a' }));
    await own.patch('Secret', `${NAME}-tls`, { stringData: { 'tls.key': 'b' } });
    t.equal((await own.get('Secret', `${NAME}-tls`)).data['tls.key'], btoa('b'));
  });

  await t.test('switch its webhooks off, or have them block managed namespaces and most Namespaces', async (t) => {
    await t.resolves(token().create(configuration(MUTATING, [])));
    const blocking = webhooksOf(VALIDATING, { namespace: NAME }, '')
      .filter(({ name }) => /^creates\.|-the-namespace\./.test(name))
      .map((each) => ({ ...each, failurePolicy: 'Fail', matchConditions: [], timeoutSeconds: 1 }));
    // With the Service gone, each call fails at once, and none leaves the API server.
    await cluster.in(NAME).remove('Service', NAME);
    await token().create(configuration(VALIDATING, blocking));
    const isBlocked = (write) =>
      write.then(
        () => false,
        ({ message }) => /failed calling webhook/.test(message),
      );
    await eventually('a block', () => isBlocked(audited.create(configMap('blocked'), DRY)));
    const relabel = (name) => edit('Namespace', name, { labels: { team: 'a' } })(cluster);
    t.ok(await isBlocked(relabel(outside.name)));
    t.notOk(await isBlocked(relabel('kube-system')));
    t.notOk(await isBlocked(outside.create(configMap('free'), DRY)));
    await cluster.remove(VALIDATING, NAME);
    await t.resolves(eventually('the cure', async () => !(await isBlocked(relabel(outside.name)))));
  });

  await t.test('fail and delete anything under enforce, whatever keeps it, and that Namespace', async (t) => {
    await there.patch('Pod', 'app', { status: { phase: 'Failed' } }, { subresource: 'status' });
    await inPhase(enforced, 'app', 'Failed');
    await there.patch(
      'Job',
      'work',
      { status: condition('FailureTarget') },
      { subresource: 'status', type: 'strategic' },
    );
    t.ok((await there.remove('Deployment', 'web')).metadata.deletionTimestamp, 'past a keep-until and the pause');
    for (const [kind, name] of Object.entries({ Secret: 'password', Service: 'front', ConfigMap: 'settings' })) {
      await there.remove(kind, name);
      await gone(enforced, kind, name);
    }
    t.equal((await there.remove('Namespace', enforced.name)).status.phase, 'Terminating');
  });
});
