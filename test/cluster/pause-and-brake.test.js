import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { inBatches } from '../support/batches.js';
import { deployment, pod, recordDeletions, startCluster } from '../support/index.js';
import {
  annotate,
  eventOn,
  eventually,
  gone,
  inPhase,
  isLive,
  markOf,
  NOWHERE,
  once,
  ours,
} from '../support/outcomes.js';
import { startReplicas } from '../support/replicas.js';
import { tether, tetherJson } from '../support/tether.js';

const cluster = await startCluster(t);
const replicas = await startReplicas(t, cluster, ['--cluster-brake=100', '--brake=60', '--expiry-notice=1s']);
const run = (...args) => tether(args, cluster.env);
const json = async (...args) => (await tetherJson(args, cluster.env)).report;

const scratch = (name, annotations = {}) =>
  pod(name, { labels: ours({ scratch: 'run' }), annotations: ours(annotations) });
const names = async (ns) =>
  (await ns.list('Pod')).filter((each) => !each.metadata.deletionTimestamp).map((each) => each.metadata.name);

async function crowd(amount, settings) {
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours(settings) });
  await inBatches(amount, (index) => ns.create(scratch(`shell-${index}`)));
  await eventually('their terms', async () => (await ns.list('Pod')).every((each) => markOf(each, 'terms')));
  return ns;
}

async function held(by, amount) {
  const [leader] = await replicas.roles();
  const isSo = async () => (await leader.metrics()).sum('kube_tether_held_actions', { by }) === amount;
  await eventually(`the ${by} to hold ${amount}`, isSo);
}

await t.test('the brake stops a typo before its first delete', async (t) => {
  const [ns, other] = await Promise.all([crowd(40, { brake: '5' }), crowd(1, {})]);
  const typo = ['annotate', '--overwrite', 'namespace', ns.name, 'kube-tether.io/scratch-ttl=1s'];
  t.match(
    (await cluster.kubectl([...typo, '--dry-run=server'])).stderr,
    /Warning: .* this change brings forward the end of 40 live objects .* will be deleted at/,
  );
  t.match((await cluster.kubectl(typo)).stderr, `tether plan -n ${ns.name}`);
  await held('brake', 40);
  await eventOn(
    ns,
    'shell-0',
    'Braked',
    /set by namespace\/.* 40 live objects .* the brake is 5\. .* tether approve -n/,
  );
  t.match(
    replicas.all.flatMap(({ logs }) => logs.filter(({ set }) => set?.['kube-tether.io/scratch-ttl'] === '1s')),
    [{ object: `namespace/${ns.name}`, user: /./ }],
  );

  await annotate(cluster, 'Namespace', other.name, { 'scratch-ttl': '1s' });
  await gone(other, 'Pod', 'shell-0');
  t.pass('another namespace is served meanwhile');

  const says = async () => (await json('status')).checks.find(({ check }) => check === 'brake').detail;
  await eventually('status to say so', async () => (await says()).includes(`40 deletes in ${ns.name}`));
  t.match(
    (await run('explain', '-n', ns.name, 'pod/shell-1')).stdout,
    /The delete of pod\/shell-1 is held, since .* 40 live/,
  );
  const { actions } = await json('plan', '-n', ns.name);
  t.same([actions.length, actions.filter(({ heldBy }) => heldBy === 'brake').length], [40, 40]);

  const [first, second] = await replicas.roles();
  await first.kill();
  await eventually('a failover', async () => (await second.metrics()).sum('kube_tether_held_actions') === 40);
  await first.restart();
  await second.kill();
  await second.restart();
  await held('brake', 40);
  t.equal((await names(ns)).length, 40, 'none is deleted across a failover and a kill -9');

  await annotate(cluster, 'Namespace', ns.name, { 'scratch-ttl': null });
  await held('brake', 0);
  t.match((await run('approve', '-n', ns.name, '--yes')).stdout, 'The brake holds nothing');
  t.equal((await names(ns)).length, 40, 'correcting the value clears it');

  await annotate(cluster, 'Namespace', ns.name, { 'scratch-ttl': '1s' });
  await held('brake', 40);
  t.match(await run('approve', '-n', ns.name), { code: 1, stdout: /Held by the brake \(40\)/, stderr: /add --yes/ });
  await run('pause', '-n', ns.name);
  const { approved } = await json('approve', '-n', ns.name, '--yes');
  t.equal(approved.length, 40);
  await annotate(cluster, 'Namespace', ns.name, { brake: '0' });
  await ns.create(scratch('latecomer', { 'scratch-ttl': '1h' }));
  await once(ns, 'Pod', 'latecomer', (each) => markOf(each, 'terms'));
  await annotate(ns, 'Pod', 'latecomer', { 'scratch-ttl': null });
  await held('pause', 41);
  t.match((await run('resume', '-n', ns.name, '--yes')).stdout, 'The brake holds 1 of them');
  await eventually('the approved pods to go', async () => (await names(ns)).length === 1);
  await eventOn(ns, 'latecomer', 'Braked');
  t.same(await names(ns), ['latecomer'], 'exactly those go');
  await ns.remove('Pod', 'latecomer');
});

await t.test('a restart forgets no change, and a mistake made pod by pod is caught too', async (t) => {
  const [ns, slow] = await Promise.all([crowd(6, { brake: '5' }), crowd(12, { brake: '5' })]);
  await slow.kubectl(['annotate', 'pods', '--all', 'kube-tether.io/scratch-ttl=1s']);
  for (const index of [0, 1, 2, 3]) {
    await annotate(ns, 'Pod', `shell-${index}`, { 'scratch-ttl': '1h' });
    await once(ns, 'Pod', `shell-${index}`, (each) => markOf(each, 'expires'));
  }
  const [leader] = await replicas.roles();
  await leader.kill();
  await leader.restart();
  for (const index of [4, 5]) await annotate(ns, 'Pod', `shell-${index}`, { 'scratch-ttl': '1s' });
  await eventOn(ns, 'shell-5', 'Braked', /6 live objects/);
  t.equal((await names(ns)).length, 6);
  t.match((await json('plan', '-n', ns.name)).actions, Array(6).fill({ heldBy: 'brake' }));
  t.equal((await names(slow)).length, 12);

  await ns.create(pod('done', { command: ['true'], podSpec: { restartPolicy: 'Never' } }));
  await inPhase(ns, 'done', 'Succeeded');
  await annotate(ns, 'Pod', 'done', { 'finished-ttl': '1s' });
  await gone(ns, 'Pod', 'done');
  t.pass('a finished pod is not held');
  for (const each of [ns, slow]) await each.kubectl(['delete', 'pods', '--all', '--now']);
});

await t.test('paused with the service down, it starts and deletes nothing, but still tears down', async (t) => {
  const ns = await crowd(1, { 'pending-action': 'fail' });
  const deletions = await recordDeletions(t, ns);
  const web = await ns.create(deployment('web', { replicas: 2 }));
  await ns.create(pod('stuck', { podSpec: NOWHERE }));
  await eventually(
    'its pods',
    async () => (await ns.list('Pod', { fieldSelector: 'status.phase=Running' })).length === 3,
  );
  await Promise.all(replicas.all.map((each) => each.stop()));
  await annotate(cluster, 'Namespace', ns.name, { 'scratch-ttl': '1s', 'pending-timeout': '1s' });
  t.match(await run('pause', '--reason', 'audit \u001b[2J'), {
    code: 0,
    stdout: /the cluster is paused/,
    stderr: /No kube-tether is running/,
  });
  await Promise.all(replicas.all.map((each) => each.restart()));

  await held('pause', 2);
  await eventOn(ns, 'shell-0', 'Paused', /the cluster is paused until tether resume \("audit \\u001b\[2J"\)/);
  await ns.kubectl(['delete', 'deployment', 'web']);
  const parentWent = await deletions.deleted(web);
  t.same(
    deletions.podsOf(web).map(({ deletedAt }) => deletedAt < parentWent),
    [true, true],
  );
  t.ok(await isLive(ns, 'Pod', 'shell-0'));
  t.equal((await ns.get('Pod', 'stuck')).status.phase, 'Pending');
  t.match(
    (await json('status')).checks.find(({ check }) => check === 'pause'),
    { result: 'warning' },
  );
  t.match((await run('explain', '-n', ns.name, 'pod/shell-0')).stdout, 'the cluster is paused');
  t.equal((await (await replicas.roles())[0].metrics()).sum('kube_tether_pauses', { scope: 'cluster' }), 1);

  t.match(await run('resume', '-n', ns.name, '--yes'), {
    stdout: /no pause of the namespace/,
    stderr: /Still, the cluster/,
  });
  t.match(await run('resume'), { code: 1, stdout: /Overdue \(2\)[^]*pod\/shell-0/, stderr: /add --yes/ });
  t.match(await run('resume', '--yes'), { code: 0, stdout: /Resumed the cluster/ });
  await gone(ns, 'Pod', 'shell-0');
  await inPhase(ns, 'stuck', 'Failed');
});

await t.test('a pause ends by itself, and one that cannot be read holds everything', async (t) => {
  const ns = await crowd(0, { 'scratch-ttl': '1s' });
  const { until } = await json('pause', '-n', ns.name, '--for', '4s');
  await ns.create(scratch('first'));
  await gone(ns, 'Pod', 'first');
  t.ok(Date.now() >= Date.parse(until) - 1000);

  await cluster.in(NAME).patch('ConfigMap', 'kube-tether-pause', { data: { team: 'yes' } });
  await ns.create(scratch('second'));
  await eventOn(ns, 'second', 'Paused', /cannot be read, which pauses everything: its entry "team"/);
  await run('resume', '--yes');
  await gone(ns, 'Pod', 'second');
  t.match(await run('pause', '-n', 'tpyo'), { code: 1, stderr: /there is no namespace tpyo; nothing is paused/ });
  t.match(await run('pause', '--for', '5'), { code: 1, stderr: /--for: "5" is not valid: .* no unit/ });
});
