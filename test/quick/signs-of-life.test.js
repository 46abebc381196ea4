// The leader's readings of kubelets, in virtual time and with the default settings unless a case has others.
import t from 'tap';
import { formatTime } from '#dist/src/base/time.js';
import { MARKS } from '#dist/src/model/names.js';
import { signedMark } from '#dist/src/model/signed-marks.js';
import { ours } from '../support/policy-cases.js';
import { justStarted, kubeletsOf } from './support/kubelets.js';
import { lead } from './support/leader.js';
import { memoryCluster } from './support/memory-cluster.js';
import { inVirtualTime } from './support/virtual-time.js';

const [MINUTE, HOUR] = [60, 3600];
t.setTimeout(600_000);

/** Plays a case under a leader. A run's `usage` is a function of the seconds since the case began. */
function scenario(name, settings, play) {
  return t.test(name, (t) =>
    inVirtualTime(async (pass, owner) => {
      const cluster = memoryCluster();
      const kubelets = kubeletsOf(cluster);
      const began = Date.now();
      const elapsed = () => (Date.now() - began) / 1000;
      const stamp = () => formatTime(Date.now() - 999);
      const annotations = ours(settings);
      cluster.put({ kind: 'Namespace', metadata: { name: 'team', labels: ours({ mode: 'enforce' }), annotations } });
      const deletedAt = new Map();
      cluster.on({ verb: 'delete', kind: 'Pod' }, { after: ({ name }) => deletedAt.set(name, elapsed()) });
      const start = (options) => lead(owner, cluster, { kubelets: (node) => kubelets.read(node), ...options });
      let leader = await start();
      const usages = new Map();

      function run(name, { node = name, usage = () => ({}), stdin = true } = {}) {
        if (!cluster.get('Node', { name: node }))
          cluster.put({
            kind: 'Node',
            metadata: { name: node },
            status: { conditions: [{ type: 'Ready', status: 'True' }] },
          });
        usages.set(name, usage);
        kubelets.of(node).usageOf = ({ metadata }) => usages.get(metadata.name)(elapsed());
        const metadata = {
          name,
          namespace: 'team',
          creationTimestamp: stamp(),
          labels: ours({ scratch: 'run' }),
          managedFields: [{ manager: 'test', time: stamp() }],
        };
        return cluster.put({
          kind: 'Pod',
          metadata,
          spec: { nodeName: node, containers: [{ stdin }] },
          status: justStarted(),
        });
      }
      /** A session that admission has seen. Gives the function that ends it. */
      function connect(pod, key = 'key') {
        const mark = signedMark(
          pod.metadata,
          MARKS.lastSession,
          { at: Math.ceil(Date.now() / 1000) * 1000, pod: pod.metadata.name },
          key,
        );
        cluster.edit(pod, { metadata: { annotations: { [MARKS.lastSession]: mark, [MARKS.lastUsed]: stamp() } } });
        return key === 'key' ? kubelets.of(pod.spec.nodeName).openSession() : undefined;
      }
      /** After `seconds` with no leader. In a failover, the next one has been standing by. */
      async function changeLeader(seconds, { isFailover, meanwhile } = {}) {
        const lastLeader = leader.stop();
        meanwhile?.();
        await pass(seconds);
        leader = await start({ lastLeader, standingSince: isFailover ? 0 : undefined });
      }
      function goes(name, least, most, what = '') {
        const at = deletedAt.get(name);
        t.ok(at >= least && at <= most, `${name} goes between ${least} and ${most} s ${what}: at ${at}`);
      }
      const stays = (name) => t.equal(deletedAt.get(name), undefined, `${name} stays`);
      const said = (reason) =>
        cluster
          .all('Event')
          .filter((each) => each.reason === reason)
          .map(({ message }) => message);
      const bulletin = () => leader.bulletin();
      await play(t, { cluster, kubelets, pass, run, connect, changeLeader, goes, stays, said, bulletin });
    }),
  );
}

const millicores =
  (amount, until = Infinity) =>
  (seconds) => ({ cpuSeconds: (Math.min(seconds, until) * amount) / 1000 });

await scenario('each sign of life puts scratch-ttl off', {}, async (t, { cluster, run, connect, pass, goes, said }) => {
  const used = (name, usage) => connect(run(name, { usage }));
  used('idle')();
  used('hums', millicores(9))();
  used('computes', millicores(11, 5 * HOUR))();
  used('prints', (seconds) => ({ logBytes: seconds > 6 * HOUR ? 4096 : 0 }))();
  used('typed-in', millicores(0.01, 7 * HOUR));
  used('left-open');
  const [visited, restarted] = [run('visited', { stdin: false }), run('restarted', { stdin: false })];
  await pass(8 * HOUR);
  connect(visited)();
  cluster.edit(restarted, { status: justStarted() });
  await pass(25 * HOUR);
  for (const name of ['idle', 'hums', 'left-open']) goes(name, 24 * HOUR, 24 * HOUR + 5);
  const hours = { computes: 4.8, prints: 6, 'typed-in': 7, visited: 8, restarted: 8 };
  for (const [name, last] of Object.entries(hours)) goes(name, (24 + last) * HOUR, (24.4 + last) * HOUR);
  for (const sign of [
    '10 millicores',
    'its log grew',
    'had a session open',
    'to pod/visited began',
    'a container started',
  ])
    t.match(said('ScratchExpired').join('\n'), sign);
});

await scenario('a run that nobody connected to goes after 15 minutes', {}, async (t, world) => {
  const { kubelets, run, connect, pass, goes, stays } = world;
  run('waiting');
  run('slow-to-start', { usage: millicores(1, 5) });
  run('ticks', { usage: millicores(0.01) });
  run('no-stdin', { stdin: false });
  const [used, neighbour] = [run('used'), run('neighbour', { node: 'shared' })];
  const leave = connect(neighbour);
  for (const name of ['missed', 'missed-at-once']) run(name);
  const leaveUnseen = kubelets.of('missed-at-once').openSession();
  await pass(MINUTE);
  run('beside', { node: 'shared' });
  await pass(MINUTE);
  for (const end of [leave, leaveUnseen, connect(used), kubelets.of('missed').openSession()]) end();
  await pass(5 * MINUTE);
  connect(neighbour)();
  await pass(HOUR);
  goes('waiting', 15 * MINUTE, 15 * MINUTE + 5);
  goes('slow-to-start', 15 * MINUTE + 5, 15 * MINUTE + 15);
  goes('beside', 17 * MINUTE, 20 * MINUTE, 'since each session on its node is accounted for');
  for (const name of ['ticks', 'no-stdin', 'used', 'neighbour', 'missed', 'missed-at-once']) stays(name);
});

await scenario('detached-ttl needs no session and no sign of life', { 'detached-ttl': '10m' }, async (t, world) => {
  const { kubelets, run, connect, pass, goes, stays } = world;
  connect(run('left'))();
  connect(run('computes', { usage: millicores(500, HOUR) }))();
  connect(run('attached'));
  connect(run('visited-unseen'))();
  await pass(9.9 * MINUTE);
  kubelets.of('visited-unseen').openSession()();
  await pass(2 * HOUR);
  goes('left', 10 * MINUTE, 10 * MINUTE + 5);
  goes('computes', 70 * MINUTE, 73 * MINUTE);
  goes('visited-unseen', 19.9 * MINUTE, 21 * MINUTE);
  stays('attached');
});

const FAULTS = {
  missing: () => Promise.reject(new Error('connect ECONNREFUSED')),
  'cut short': ({ metrics, resource }) => ({ metrics, resource: resource.slice(0, -5) }),
  stale: ({ metrics, resource }) => ({ metrics, resource: resource.replace(/\d{13}/, Date.now() - 600_000) }),
  lacks: ({ metrics, resource }) => ({ metrics, resource: resource.replace(/^container_cpu.*\n/, '') }),
  'lacks a': ({ metrics, resource }) => ({ resource, metrics: metrics.replace(/uid="[^"]*"/, 'uid="an-earlier-pod"') }),
};
for (const [name, fault] of Object.entries(FAULTS)) {
  await scenario(`an answer is no evidence if it is: ${name}`, {}, async (t, world) => {
    const { kubelets, run, pass, goes, stays, said, bulletin } = world;
    const { read } = kubelets;
    kubelets.read = (node) => read(node).then(fault);
    run('shell');
    await pass(30 * HOUR);
    stays('shell');
    const cause = name === 'missing' ? 'ECONNREFUSED' : name;
    t.match(
      said('KubeletUnreadable').at(-1),
      RegExp(`cannot be read: .*${cause}.* is kept while it runs, unless you set`),
    );
    t.match(bulletin().kubelets.shell.problem, cause);
    kubelets.read = read;
    await pass(25 * HOUR);
    goes('shell', 54 * HOUR, 54.2 * HOUR, 'once it has been watched for a day');
    t.same(said('ExpiresSoon'), [], 'which is no change of its terms');
  });
}

await scenario(
  'figures that the kubelet has not renewed delete nothing',
  { 'detached-ttl': '5s' },
  async (t, world) => {
    const { kubelets, run, pass, goes, stays } = world;
    const cached = (seconds) => seconds - (seconds % 20);
    run('computes', { usage: (seconds) => millicores(500)(cached(seconds)) });
    run('idle');
    for (const name of ['computes', 'idle']) kubelets.of(name).now = () => cached(Date.now() / 1000) * 1000;
    await pass(5 * MINUTE);
    stays('computes');
    goes('idle', 20, 25);
  },
);

for (const [settings, hours] of [
  [{ 'scratch-ttl': '2h' }, 2],
  [{ ceilings: 'scratch-ttl=30h' }, 30],
]) {
  await scenario(`an unreadable kubelet keeps no run past ${JSON.stringify(settings)}`, settings, async (t, world) => {
    world.kubelets.read = FAULTS.missing;
    world.run('shell');
    await world.pass(31 * HOUR);
    world.goes('shell', hours * HOUR, hours * HOUR + 5);
    t.match(world.said('KubeletUnreadable'), ['can be deleted while it works']);
  });
}

await scenario('a run that lived through an outage counts as used at our return', {}, async (t, world) => {
  world.run('shell');
  await world.pass(10 * MINUTE);
  await world.changeLeader(HOUR);
  await world.pass(25 * HOUR);
  world.goes('shell', 25 * HOUR + 10 * MINUTE, 25 * HOUR + 11 * MINUTE);
  t.match(world.said('ScratchExpired'), ['That was put off, since kube-tether was not running until']);
});

await scenario('a failover loses nothing, and puts nothing off', {}, async (t, world) => {
  const { run, connect, pass, changeLeader, goes } = world;
  run('waiting');
  connect(run('computed', { usage: millicores(50, HOUR) }))();
  const burst = (seconds) => ({ cpuSeconds: seconds > 23 * HOUR ? 30 : 0 });
  connect(run('works-unseen', { usage: burst }))();
  await pass(10 * MINUTE);
  await changeLeader(15, { isFailover: true });
  await pass(23 * HOUR - 10 * MINUTE - 16);
  await changeLeader(15, { isFailover: true });
  await pass(25 * HOUR);
  goes('waiting', 15 * MINUTE, 15 * MINUTE + 5);
  goes('computed', 24.8 * HOUR, 25.2 * HOUR);
  goes('works-unseen', 47 * HOUR, 47.1 * HOUR);
});

await scenario(
  'no outage and no forged mark gets a run past a ceiling',
  { ceilings: 'scratch-ttl=1h' },
  async (t, world) => {
    const { cluster, run, connect, pass, changeLeader, goes, stays } = world;
    const [forged, busy] = [run('forged', { stdin: false }), run('busy', { usage: millicores(50) })];
    function forge() {
      if (!cluster.get('Pod', forged.metadata)) return;
      connect(forged, 'guess');
      const life = signedMark(forged.metadata, MARKS.life, { at: Date.now(), sign: 'a lie', unread: 'a lie' }, 'guess');
      const session = cluster.get('Pod', busy.metadata).metadata.annotations[MARKS.life];
      cluster.edit(forged, { metadata: { annotations: { [MARKS.life]: Date.now() % 2 ? life : session } } });
    }
    for (let round = 0; round < 10; round++) {
      await pass(10 * MINUTE - 5 + 0.001);
      await changeLeader(5, { meanwhile: forge });
      forge();
    }
    goes('forged', HOUR, HOUR + 10);
    await changeLeader(2 * HOUR);
    await pass(MINUTE);
    stays('busy');
  },
);

await scenario('a run whose kubelet was unreadable is not idle once its container has ended', {}, async (t, world) => {
  const { cluster, kubelets, run, pass, goes } = world;
  kubelets.read = FAULTS.missing;
  const [killed, evicted] = [run('killed'), run('evicted')];
  await pass(30 * HOUR);
  cluster.edit(killed, {
    status: { containerStatuses: [{ name: 'main', state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
  });
  cluster.edit(evicted, { status: { phase: 'Failed', reason: 'Evicted', containerStatuses: [] } });
  await pass(25 * HOUR);
  for (const name of ['killed', 'evicted']) goes(name, 54 * HOUR, 54 * HOUR + 5);
});

await scenario('a session that is missed before the first figures counts as its own', {}, async (t, world) => {
  const { kubelets, run, pass, goes, stays } = world;
  const { read } = kubelets;
  kubelets.read = (node) => read(node).then(FAULTS.lacks);
  for (const name of ['missed', 'waiting']) run(name);
  await pass(4);
  kubelets.of('missed').openSession()();
  await pass(12);
  kubelets.read = read;
  await pass(HOUR);
  stays('missed');
  goes('waiting', 15 * MINUTE, 16 * MINUTE);
  t.same(world.said('KubeletUnreadable'), []);
});

await scenario('a run that hums costs few writes, and outlives no failovers', {}, async (t, world) => {
  world.run('hums', { usage: millicores(0.25) });
  for (let day = 0; day < 2; day++) {
    await world.pass(20 * HOUR);
    await world.changeLeader(15, { isFailover: true });
  }
  world.goes('hums', 24 * HOUR, 24 * HOUR + 5);
  const writes = world.cluster.requests.filter(({ verb }) => verb === 'patch').length;
  t.ok(writes < 20, `${writes} writes`);
});

await scenario('a run that computes in an init container stays', { 'pending-timeout': 'never' }, async (t, world) => {
  const pod = world.run('init', { usage: millicores(500) });
  const status = { phase: 'Pending', containerStatuses: [], initContainerStatuses: justStarted().containerStatuses };
  world.cluster.edit(pod, { status });
  await world.pass(26 * HOUR);
  world.stays('init');
});

await scenario('1,000 idle runs on 100 nodes', {}, async (t, { cluster, kubelets, run, connect, pass }) => {
  cluster.put({ kind: 'Node', metadata: { name: 'no-run' } });
  for (let wave = 0; wave < 10; wave++) {
    for (let node = 0; node < 100; node++) connect(run(`run-${wave}-${node}`, { node: `node-${node}` }))();
    await pass(0.2 * HOUR);
  }
  const writes = () => cluster.requests.filter(({ verb }) => verb === 'patch').length;
  const [before, written] = [kubelets.reads.length, writes()];
  await pass(20 * HOUR);
  const perHour = (kubelets.reads.length - before) / 20;
  t.ok(perHour > 500 && perHour <= 600, `take ${perHour} readings an hour`);
  t.equal(writes(), written, 'and no write');
  await pass(4 * HOUR);
  t.equal(cluster.all('Pod').length, 0);
  t.ok(kubelets.reads.length < 30_000, `${kubelets.reads.length} readings in all, and ${writes()} writes`);
  t.notOk(
    kubelets.reads.some(({ node }) => node === 'no-run'),
    'and a node with no run is never read',
  );
});
