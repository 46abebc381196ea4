import t from 'tap';
import { chartOf, yamlOf } from '../support/manifest-chart.js';
import {
  cronJob,
  daemonSet,
  deployment,
  job,
  pod,
  replicationController,
  startCluster,
  statefulSet,
} from '../support/index.js';
import { claim, releaseWith, secret } from '../support/named-kinds.js';
import {
  annotate,
  eventOn,
  eventsOn,
  eventually,
  gone,
  inPhase,
  isLive,
  laterDeadline,
  markOf,
  once,
  ours,
  secondsEndingSoon,
  set,
} from '../support/outcomes.js';
import { startReceiver } from '../support/receiver.js';
import { startReplicas } from '../support/replicas.js';
import { bindRole, grant } from '../support/rights.js';
import { tether, tetherJson } from '../support/tether.js';
import { FAST_CONTROLLERS, runningPods } from '../support/trees.js';

t.setTimeout(800_000);
const cluster = await startCluster(t, {
  controllerManagerFlags: FAST_CONTROLLERS,
  users: [{ name: 'dev' }, { name: 'editor' }],
});
const receiver = await startReceiver(t);
const { args } = await releaseWith(cluster, { lifetimeKinds: ['namespaces'] });
const replicas = await startReplicas(t, cluster, [...args, `--notify-url=${receiver.url}`]);
await replicas.roles();

const TIME = /\d{4}-\d\d-\d\dT[\d:]{8}Z/.source;
const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const podsOf = (ns, app) => ns.list('Pod', { labelSelector: `app=${app}` });
const untilNoPod = (ns, app) =>
  eventually(`the pods of ${app} to go`, async () => (await podsOf(ns, app)).length === 0);
const asleep = (ns, kind, name) => once(ns, kind, name, (each) => markOf(each, 'asleep'));

async function release(t) {
  const settings = { 'idle-ttl': '30s', 'expiry-notice': '20s', sleep: '1h', contact: '#shop' };
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
  await bindRole(cluster, 'dev', 'edit', ns.name);
  const dev = cluster.as('dev', ns.name);
  // The sandbox has no storage, so the claim is bound by hand.
  const volume = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/data' } };
  const claimRef = { namespace: ns.name, name: 'data-db-0' };
  await cluster.create({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: ns.name },
    spec: { ...volume, claimRef },
  });
  const containers = [
    {
      name: 'main',
      image: 'localhost/busybox:{{ .Release.Revision }}',
      resources: { requests: { cpu: '250m', memory: '64Mi' } },
    },
  ];
  const { metadata, spec } = claim('data');
  const db = statefulSet('db', { podSpec: { containers }, spec: { volumeClaimTemplates: [{ metadata, spec }] } });
  const chart = chartOf(
    t,
    yamlOf(db),
    yamlOf({ ...secret('password'), stringData: undefined, data: { key: 'c2VjcmV0' } }),
  );
  const deploy = () => dev.helm(['upgrade', '--install', 'shop', chart]);
  const kept = async () =>
    (await Promise.all([ns.get('PersistentVolumeClaim', 'data-db-0'), ns.get('Secret', 'password')])).map(
      ({ metadata }) => [metadata.uid, metadata.deletionTimestamp],
    );
  async function hasNoDrift(when) {
    const { stdout: input } = await dev.helm(['get', 'manifest', 'shop']);
    t.same(
      await dev.kubectl(['diff', '-f', '-'], { input }),
      { code: 0, stdout: '', stderr: '' },
      `kubectl diff is empty ${when}`,
    );
  }
  async function fallsAsleep() {
    await asleep(cluster, 'Namespace', ns.name);
    await untilNoPod(ns, 'db');
  }

  t.match(await deploy(), { code: 0 });
  await runningPods(ns, 'db', 1);
  const before = await kept();
  await hasNoDrift('at first');
  const notice = await eventOn(ns, 'db', 'ExpiresSoon');
  t.match(
    notice.message,
    new RegExp(
      `^namespace/${ns.name} will be put to sleep at ${TIME}.* statefulset/db kube-tether.io/keep-until=[\\d-]{10}$`,
    ),
  );

  await fallsAsleep();
  const refusal = new RegExp(
    `has been asleep since ${TIME}, and will be deleted at ${TIME}\\. To wake it: tether keep statefulset/db 1d -n ${ns.name}, or kubectl`,
  );
  await eventOn(ns, 'db', 'FailedCreate', refusal);
  await hasNoDrift('while it sleeps');
  const refused = await tether(['keep', `ns/${ns.name}`, '1d'], dev.env);
  t.match(refused, { code: 1, stderr: /forbidden.* keep something in it: tether keep statefulset\/db 1d/ });
  const woken = await tether(['keep', 'sts/db', '15s', '-n', ns.name], dev.env);
  t.match(woken, { code: 0, stdout: new RegExp(`namespace/${ns.name} wakes up, and will be put to sleep at`) });
  await runningPods(ns, 'db', 1);
  await eventOn(ns, ns.name, 'Woken');
  await hasNoDrift('after tether keep');

  await fallsAsleep();
  const upgrade = await deploy();
  t.same([upgrade.code, /does not wake/.test(upgrade.stderr)], [0, false]);
  await runningPods(ns, 'db', 1);
  await hasNoDrift('after helm upgrade');
  t.same(await kept(), before, 'the claim and the Secret are the same');

  await annotate(cluster, 'Namespace', ns.name, { sleep: '5s' });
  // Its idle-ttl, a notice and its sleep come first.
  await eventually('its delete', async () => !(await isLive(cluster, 'Namespace', ns.name)), { timeout: 180_000 });
  await gone(cluster, 'Namespace', ns.name);
  const history = () => tetherJson(['history', '-n', ns.name], dev.env);
  const { code, report } = await eventually(
    'the delete in the history',
    async () => (await history()).report.totals.deleted && history(),
  );
  const common = {
    object: `namespace/${ns.name}`,
    at: new RegExp(TIME),
    reason: 'TtlExpired',
    setting: 'idle-ttl',
    createdBy: 'admin',
    setBy: 'admin',
  };
  const slept = { ...common, action: 'sleep', freed: { cpuCores: 0.25, memoryBytes: 64 * 2 ** 20 } };
  t.match(
    [code, report.entries],
    [
      0,
      {
        length: 4,
        ...[
          slept,
          slept,
          slept,
          { ...common, action: 'delete', message: /idle-ttl of 30s is over.*was changed by "helm"/ },
        ],
      },
    ],
  );
  t.match(await tether(['explain', 'sts/db', '-n', ns.name], dev.env), {
    code: 0,
    stdout: /was put to sleep[^]*That freed 0.25 CPU, 64 MiB[^]*was deleted[^]*went with its namespace/,
  });

  const told = () => receiver.items().filter(({ namespace }) => namespace === ns.name);
  t.match(
    told().find(({ event }) => event === 'notice'),
    { contact: '#shop', message: /will be put to sleep/ },
  );
  t.ok(told().some(({ event }) => event === 'sleep'));
}

async function kinds(t) {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours({ sleep: '1h' }) });
  const makers = { web: deployment, db: statefulSet, agent: daemonSet, old: replicationController };
  for (const [name, build] of Object.entries(makers)) await ns.create(build(name));
  const nightly = await ns.create(cronJob('nightly'));
  await Promise.all([ns.create(job('work')), ns.create(pod('bare'))]);
  for (const app of [...Object.keys(makers), 'work']) await eventually(app, async () => (await podsOf(ns, app)).length);
  const staying = async () =>
    (await ns.list('Pod', { labelSelector: 'app notin (web,db,agent,old)' })).map(({ metadata }) => [
      metadata.uid,
      metadata.deletionTimestamp,
    ]);
  const before = await staying();

  await annotate(cluster, 'Namespace', ns.name, { ttl: inSeconds(8) });
  const planned = (await tetherJson(['plan', '-n', ns.name], cluster.env)).report.actions.filter(
    ({ reason }) => reason === 'TtlExpired',
  );
  t.match(planned.at(-1), { action: 'delete', contact: 'admin' });
  for (const app of Object.keys(makers)) await untilNoPod(ns, app);
  t.same(await staying(), before, "a Job's pod and a bare one run on");
  await t.rejects(
    ns.create(job('nightly-1', { owner: nightly })),
    /has been asleep since.*tether keep cronjob\/nightly 1d/,
  );
  const hook = await ns.kubectl(['create', 'job', 'hook', '--image=localhost/busybox:1']);
  t.match(hook, {
    code: 0,
    stderr: new RegExp(`this does not wake namespace/${ns.name}. It has been asleep.*tether keep job/hook 1d`),
  });
  await eventually("the new Job's pod", async () => (await ns.list('Pod', { labelSelector: 'job-name=hook' })).length);
  t.match(await tether(['explain', 'deploy/web', '-n', ns.name], cluster.env), {
    stdout: /has been asleep since.*To wake it/,
  });

  // Each refused try doubles a controller's wait. Twenty make it the longest, as an hour does.
  const [replicaSet] = await ns.list('ReplicaSet', { labelSelector: 'app=web' });
  const waiting = {
    ReplicaSet: replicaSet.metadata.name,
    StatefulSet: 'db',
    DaemonSet: 'agent',
    ReplicationController: 'old',
  };
  const denied = () =>
    replicas.all
      .flatMap(({ logs }) => logs)
      .filter(({ namespace, msg }) => namespace === ns.name && /^denied/.test(msg)).length;
  for (let poke = 0; poke < 22; poke++) {
    const earlier = denied();
    for (const [kind, name] of Object.entries(waiting))
      await ns.patch(kind, name, { metadata: { annotations: { poke: `${poke}` } } });
    await eventually('their tries', () => denied() >= earlier + 4);
  }
  // Each also had a try waiting from before, which was due within as long as it had been refused.
  const { since } = JSON.parse(markOf(await cluster.get('Namespace', ns.name), 'asleep').split(' ')[0]);
  await laterDeadline(ns, Math.ceil((Date.now() - Date.parse(since)) / 1000));
  await annotate(cluster, 'Namespace', ns.name, { ttl: 'never' });
  for (const app of Object.keys(makers))
    await t.resolves(
      eventually(app, async () => (await podsOf(ns, app)).length),
      `${app} is back`,
    );
  await t.resolves(ns.create(job('nightly-1', { owner: nightly })));
}

async function oneParent(t) {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours({ sleep: '1h' }) });
  const web = await ns.create(deployment('web', set({ ttl: '1h' })));
  await ns.create(statefulSet('db', set({ owner: 'deploy/web' })));
  await ns.create(deployment('other'));
  await ns.create(deployment('spared', set({ owner: 'deploy/web' }, { podAnnotations: ours({ ignore: 'true' }) })));
  const { actions } = (await tetherJson(['plan', '-n', ns.name], cluster.env)).report;
  t.match(actions, { length: 2, ...['sleep', 'delete'].map((action) => ({ action, object: 'deployment/web' })) });
  t.equal(Math.round((Date.parse(actions[1].at) - Date.parse(actions[0].at)) / 60_000), 60);
  for (const app of ['web', 'db', 'other', 'spared']) await runningPods(ns, app, 1);
  await annotate(ns, 'Deployment', 'web', { ttl: `${secondsEndingSoon(web, 8)}s` });
  await eventOn(
    ns,
    'web',
    'Asleep',
    /was put to sleep because its ttl of \w+ is over.*The delete follows at.*To wake it: tether keep deployment\/web 1d/,
  );
  await Promise.all([untilNoPod(ns, 'web'), untilNoPod(ns, 'db')]);
  t.equal((await podsOf(ns, 'other')).length, 1, 'what would not go with it stays awake');
  t.match(
    await podsOf(ns, 'spared'),
    { length: 1, 0: { metadata: { deletionTimestamp: undefined } } },
    'and so does what is ignored',
  );
  t.match(await ns.kubectl(['rollout', 'restart', 'deploy/web']), {
    stderr: /this does not wake deployment\/web.*tether keep/,
  });

  await grant(cluster, 'editor', [{ verbs: ['get', 'patch'], resources: ['deployments'] }], ns.name);
  const editor = cluster.as('editor', ns.name);
  await t.rejects(
    annotate(editor, 'Deployment', 'web', { sleep: '1m' }),
    /setting kube-tether.io\/sleep can get deployment\/web deleted/,
  );
  await t.resolves(
    annotate(editor, 'Deployment', 'web', { sleep: '2h' }),
    'only lowering it takes the right to delete',
  );
  await t.rejects(annotate(ns, 'Deployment', 'web', { sleep: 'never' }), /could mean no sleep, or one with no end/);
  t.match(await ns.kubectl(['annotate', 'sts/db', '--dry-run=server', 'kube-tether.io/sleep=False']), { code: 0 });
  return { ns, editor };
}

let sleeper;
await t.test('side by side', { jobs: 3 }, async (t) => {
  t.test('a Helm release sleeps, is woken in both ways, and is deleted when left alone', { timeout: 600_000 }, release);
  t.test('what sleeps in a Namespace, and comes back after the longest back-off', kinds);
  t.test('a parent sleeps with what it owns', async (t) => (sleeper = await oneParent(t)));
});

await t.test(
  'it stays asleep through a failover and a restart, and its pods come back while we are down',
  async (t) => {
    const { ns, editor } = sleeper;
    const since = async () => /"since":"(.*?)"/.exec(markOf(await ns.get('Deployment', 'web'), 'asleep'))[1];
    const [first, [leader, follower]] = [await since(), await replicas.roles()];
    async function isStillAsleep() {
      await laterDeadline(ns, 2);
      await untilNoPod(ns, 'db');
      t.same([await since(), await eventsOn(ns, 'web', 'Woken')], [first, []]);
      const owner = await ns.get('StatefulSet', 'db');
      await t.rejects(ns.create(pod('db-9', { owner })), /deployment\/web has been asleep since/);
    }
    replicas.endpoints.delete(leader.port);
    await leader.kill();
    await isStillAsleep();

    await follower.stop();
    await t.rejects(annotate(editor, 'Deployment', 'web', { sleep: 'off' }), /this-edit-takes-the-right-to-delete/);
    await t.rejects(annotate(editor, 'Deployment', 'web', { sleep: '1h' }), /this-edit-takes-the-right-to-delete/);
    await annotate(editor, 'Deployment', 'web', { sleep: '3h' });
    await ns.patch('StatefulSet', 'db', { metadata: { annotations: { poke: 'down' } } });
    await inPhase(ns, 'db-0', 'Running');
    await follower.restart();
    await isStillAsleep();

    await follower.stop();
    t.match(await tether(['uninstall', '--yes'], cluster.env), { code: 0 });
    await t.resolves(Promise.all([runningPods(ns, 'web', 1), runningPods(ns, 'db', 1)]), 'and when we are uninstalled');
    t.same(
      [await isLive(ns, 'Deployment', 'web'), markOf(await ns.get('Deployment', 'web'), 'asleep')],
      [true, undefined],
    );
  },
);
