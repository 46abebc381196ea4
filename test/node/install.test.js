import { join } from 'node:path';
import t from 'tap';
import {
  CERTIFICATE_SECRET,
  DEADLINE_CONDITION,
  FINALIZER,
  KUBELET_ACCOUNT,
  NAME,
  PREFIX,
} from '#dist/src/model/names.js';
import { CONFIGURATION_KINDS } from '#dist/webhooks/configurations.js';
import { underCreates } from '../support/create-stream.js';
import { deployment, IMAGE, pod, recordDeletions, UNREACHABLE_IMAGE, waitFor } from '../support/index.js';
import { eventOn, isLive, ours as keys } from '../support/outcomes.js';
import { BINDING, POLICY } from '../support/own-policy.js';
import { run } from '../support/programs.js';
import { nodeCluster } from './harness/index.js';
import { startPublisher } from './harness/publisher.js';

const SLOW = { timeout: 180_000, interval: 250 };
const FARGATE_PORT = 10260;
const CLUSTER_WIDE = [...CONFIGURATION_KINDS, 'ClusterRole', 'ClusterRoleBinding', POLICY, BINDING];

const cluster = await nodeCluster(t);
const { registry, out, release } = await startPublisher(t);
const published = await release(registry);
if (published.code !== 0) throw new Error(published.stderr);
const CHART = [`oci://${registry}/charts/${NAME}`, '--plain-http'];
const status = () => run(join(out, 'tether'), ['status'], { env: { KUBECONFIG: cluster.env.KUBECONFIG, PATH: '' } });

const own = await cluster.namespace({ labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } });
const ns = await cluster.namespace({ mode: 'enforce' });
const deletions = await recordDeletions(t, ns);
const account = `system:serviceaccount:${own.name}:${NAME}`;

async function helm(...args) {
  const { code, stderr } = await own.helm([...args, '--wait', '--timeout=180s']);
  if (code === 0) return;
  const logs = await own.kubectl(['logs', `--selector=app.kubernetes.io/name=${NAME}`, '--prefix']);
  throw new Error(`helm ${args[0]} failed: ${stderr}${logs.stdout}${(await own.kubectl(['events'])).stdout}`);
}

const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();
const isRunning = (name) => async () => (await ns.get('Deployment', name)).status.readyReplicas === 2;
const secret = async () => (await own.get('Secret', CERTIFICATE_SECRET)).data;

await t.test(
  'the published chart, with no value, runs its image under the restricted Pod Security level',
  async (t) => {
    await helm('install', NAME, ...CHART);
    const images = (await own.list('Pod')).map(({ status }) => status.containerStatuses[0].imageID);
    t.same(images, Array(2).fill(/^Published (\S+)/.exec(published.stdout)[1]));
    t.equal((await own.get('Deployment', NAME)).status.readyReplicas, 2);
    t.match(await status(), { code: 0, stdout: /policy +ok +it is in force/ });
    const inside = await own.kubectl(['exec', `deployment/${NAME}`, '--', 'sh', '-c', 'id -u; touch /tmp/file']);
    t.match(inside, { stdout: /^65532$/m, stderr: /Read-only file system/ });
  },
);

await t.test('a teardown works through the Service', async (t) => {
  await helm(
    'upgrade',
    NAME,
    ...CHART,
    '--set=networkPolicy.enabled=true,dashboard.enabled=true,server.reviewTimeout=10s',
  );
  const web = await ns.create(deployment('web', { replicas: 2 }));
  t.same(web.metadata.finalizers, [FINALIZER]);
  await waitFor('its pods', isRunning('web'), SLOW);
  await ns.remove('Deployment', 'web');
  t.same(await deletions.outlived(web), []);
  t.equal(deletions.podsOf(web).length, 2);
});

await t.test('so does a pending deadline', async (t) => {
  const annotations = { [`${PREFIX}image-timeout`]: '1s' };
  await ns.create(pod('stuck', { image: UNREACHABLE_IMAGE, annotations, podSpec: { restartPolicy: 'Never' } }));
  await waitFor('it to fail', async () => (await ns.get('Pod', 'stuck')).status.phase === 'Failed', SLOW);
  const { conditions } = (await ns.get('Pod', 'stuck')).status;
  t.match(
    conditions.find(({ type }) => type === DEADLINE_CONDITION),
    { status: 'True', message: UNREACHABLE_IMAGE },
  );
});

await t.test("detached-ttl keeps a pod while its kubelet's certificate is not trusted", async (t) => {
  const podSpec = { containers: [{ name: 'main', image: IMAGE, stdin: true }] };
  await ns.create(
    pod('shell', { labels: keys({ scratch: 'run' }), annotations: keys({ 'detached-ttl': '1s' }), podSpec }),
  );
  const why = async () => /.*kubelet of.*/.exec((await status()).stdout)?.[0];
  t.match(await waitFor('status to say why', why, SLOW), /warning .* not trusted .* --kubelet-insecure-tls/);
  t.ok(await isLive(ns, 'Pod', 'shell'));
});

// The upgrade's new pods mean new connections, so the API server has to trust the rotated certificate.
await t.test('a rotation and a rolling upgrade to another port leave no create unstamped', async (t) => {
  const [before, oldPods] = [await secret(), names(await own.list('Pod'))];
  const stream = await underCreates(ns, async () => {
    await own.kubectl(['annotate', 'secret', CERTIFICATE_SECRET, `${PREFIX}rotate=now`]);
    await waitFor('the rotation', async () => (await secret())['tls.crt'] !== before['tls.crt'], SLOW);
    // An id of the kind that OpenShift assigns.
    const user = 'podSecurityContext.runAsUser=1000680000,podSecurityContext.runAsGroup=0';
    const server = `server.port=${FARGATE_PORT}`;
    const ca = '--set-file=kubelet.ca=/var/lib/kubelet/pki/kubelet.crt';
    await helm('upgrade', NAME, ...CHART, '--reuse-values', '--set', user, '--set', server, ca);
    await waitFor(
      'the old pods to go',
      async () => !names(await own.list('Pod')).some((n) => oldPods.includes(n)),
      SLOW,
    );
  });
  t.match(stream, { created: /^[1-9]/, unstamped: 0 });
  t.comment(`${stream.created} creates`);
  t.not((await secret())['ca.crt'], before['ca.crt']);
  t.match(await own.kubectl(['exec', `deployment/${NAME}`, '--', 'id', '-u']), { stdout: '1000680000' });
  const sockets = await own.kubectl(['exec', `deployment/${NAME}`, '--', 'netstat', '-ltn']);
  t.match(sockets.stdout, `:${FARGATE_PORT} `);
  t.notMatch(sockets.stdout, ':10250 ');
  t.match(await status(), { code: 0 });
});

await t.test('with kubelet.ca that pod goes, by a token of the second account', async (t) => {
  await eventOn(ns, 'shell', 'DetachedExpired');
  const tokens = cluster
    .auditEvents()
    .filter(({ user, objectRef }) => user.username === account && objectRef?.subresource === 'token');
  t.same([...new Set(tokens.map(({ objectRef }) => objectRef.name))], [KUBELET_ACCOUNT]);
});

await t.test('helm uninstall leaves no trace', async (t) => {
  t.same((await ns.create(deployment('kept', { replicas: 2 }))).metadata.finalizers, [FINALIZER]);
  await ns.create(pod('claimant', { labels: { [`${PREFIX}exclusive`]: 'key' } }));
  await waitFor('its pods', isRunning('kept'), SLOW);
  t.equal((await own.list('Lease')).length, 2, 'there is a claim beside the leadership');

  await helm('uninstall', NAME);
  await waitFor("the hook's pod to go", async () => (await own.list('Pod')).length === 0);
  for (const kind of CLUSTER_WIDE) t.notOk(await cluster.get(kind, NAME), `no ${kind}`);
  for (const kind of [
    'Secret',
    'Lease',
    'Deployment',
    'Job',
    'Service',
    'Role',
    'RoleBinding',
    'NetworkPolicy',
    'PodDisruptionBudget',
  ]) {
    t.same(names(await own.list(kind)), [], `no ${kind}`);
  }
  t.notOk((await ns.get('Deployment', 'kept')).metadata.finalizers);
  await ns.remove('Deployment', 'kept');
  t.notOk(await ns.get('Deployment', 'kept'), 'a Deployment can be deleted');
});

await t.test("the chart's rights were enough, and its policy refused nothing", async (t) => {
  const ours = cluster.auditEvents().filter(({ user }) => user.username.replace(/-uninstall$/, '') === account);
  const refused = ours.filter(
    ({ annotations, responseStatus }) =>
      annotations?.['authorization.k8s.io/decision'] === 'forbid' || responseStatus?.message?.includes(POLICY),
  );
  t.ok(ours.length > 0);
  t.same([...new Set(refused.map(({ verb, requestURI }) => `${verb} ${requestURI}`))], []);
});
