import fc from 'fast-check';
import t from 'tap';
import { formatTime } from '#dist/src/base/time.js';
import {
  cronJob,
  daemonSet,
  deployment,
  job,
  pod,
  startCluster,
  startService,
  statefulSet,
  UNREACHABLE_IMAGE,
} from '../support/index.js';
import { eventually, laterDeadline, NOWHERE, ours } from '../support/outcomes.js';
import { tether, tetherJson } from '../support/tether.js';
import { FAST_CONTROLLERS } from '../support/trees.js';

const SEED = Number(process.env.TETHER_PLAN_SEED ?? 20_300_101);
const FLAGS = ['--node-quarantine=3s', '--pending-timeout=6s'];
const SET = { 'finished-ttl': '4s' };

const cluster = await startCluster(t, {
  // It would race us for the ghosts.
  controllerManagerFlags: [...FAST_CONTROLLERS, '--controllers=*,-pod-garbage-collector-controller'],
});
const plan = (ns, ...args) => tetherJson(['plan', '-n', ns.name, '--within=2h', ...args], cluster.env);

const once = { restartPolicy: 'Never' };
const sized = {
  containers: [
    { name: 'main', image: 'localhost/busybox:1', resources: { requests: { cpu: '250m', memory: '64Mi' } } },
  ],
};
const timed = (build, more) => (name, seconds) => [
  build(name, { ...more, annotations: ours({ ttl: formatTime(Date.now() + seconds * 1000) }) }),
];
const scratch = (name, settings) => pod(name, { labels: ours({ scratch: 'run' }), annotations: ours(settings) });

/** Each makes its objects from a name and a number of seconds. */
const SORTS = {
  pod: timed(pod, { podSpec: sized }),
  deployment: timed(deployment, { replicas: 2, podSpec: sized }),
  statefulset: timed(statefulSet),
  daemonset: timed(daemonSet),
  job: timed(job),
  cronjob: timed(cronJob),
  scratch: (name, seconds) => [scratch(name, { 'scratch-ttl': `${seconds}s` })],
  finished: (name) => [pod(name, { command: ['true'], podSpec: once })],
  unschedulable: (name) => [pod(name, { podSpec: NOWHERE })],
  'failed-then-deleted': (name) => [pod(name, { podSpec: NOWHERE, annotations: ours({ 'pending-action': 'fail' }) })],
  'bad-image': (name) => [
    pod(name, { image: UNREACHABLE_IMAGE, podSpec: once, annotations: ours({ 'finished-ttl': 'never' }) }),
  ],
  'bad-replica': (name) => [deployment(name, { image: UNREACHABLE_IMAGE })],
  ignored: (name) => [scratch(name, { 'scratch-ttl': '1s', ignore: 'true' })],
  kept: (name, seconds) => [
    scratch(name, { 'scratch-ttl': '1s', 'keep-until': formatTime(Date.now() + seconds * 1000) }),
  ],
  never: (name) => [pod(name, { annotations: ours({ ttl: 'never' }) })],
  // Its `owner` is bound at the opt-in, so it is no scratch pod any more, and goes before its own ttl.
  owned: (name, seconds) => [
    ...timed(deployment)(name, seconds),
    scratch(`${name}-owned`, { owner: `deploy/${name}`, 'scratch-ttl': '1h', ttl: '90m' }),
  ],
  ghost: (name) => [pod(name, { podSpec: { nodeName: 'long-gone' } })],
};

async function populate(picks) {
  const ns = await cluster.namespace();
  for (const [index, [sort, seconds]] of picks.entries()) {
    for (const object of SORTS[sort](`${sort}-${index}`, seconds)) await ns.create(object);
  }
  const isSettled = ({ metadata: { name }, status }) => {
    if (/^(unschedulable|failed-then)/.test(name)) return status.conditions?.length > 0;
    if (name.startsWith('bad-')) return /Pull/.test(status.containerStatuses?.[0].state.waiting?.reason);
    return name.startsWith('ghost') || status.phase === (name.startsWith('finished') ? 'Succeeded' : 'Running');
  };
  const replicasOf = ([sort]) => ({ deployment: 2, owned: 2, cronjob: 0 })[sort] ?? 1;
  const expected = picks.reduce((sum, pick) => sum + replicasOf(pick), 0);
  await eventually('the pods to settle', async () => (await ns.list('Pod')).filter(isSettled).length === expected);
  return ns;
}

await t.test('it needs nothing installed, and says what is wrong with what it is given', async (t) => {
  const ns = await populate([
    ['pod', 600],
    ['deployment', 900],
    ['scratch', 3000],
  ]);
  const { code, report } = await plan(ns, '--exit-code');
  t.equal(code, 3);
  t.match(report, { complete: true, totals: { finalizers: 1, freed: { cpuCores: 0.75, memoryBytes: 192 * 2 ** 20 } } });
  t.same(
    report.actions.map(({ object }) => object),
    ['pod/pod-0', 'deployment/deployment-1', 'pod/scratch-2'],
  );
  t.equal(report.actions[0].at, (await ns.get('Pod', 'pod-0')).metadata.annotations['kube-tether.io/ttl']);
  t.equal((await plan(ns, '--within=11m')).report.actions.length, 1);
  t.match((await plan(ns, '-l', 'kube-tether.io/scratch')).report.actions, {
    length: 1,
    0: { source: 'pod/scratch-2' },
  });
  t.same((await plan(ns, '--set', 'kube-tether.io/ignore=true')).report.actions, []);
  t.same(
    (await plan(ns, '--brake=1')).report.actions.map(({ heldBy }) => heldBy),
    ['brake', 'brake', 'brake'],
  );
  t.match(
    (await tether(['plan', '-n', ns.name], cluster.env)).stdout,
    /Under enforce, 3 actions within 24h[^]*TtlExpired +2/,
  );
  for (const [args, message] of [
    [['--set', 'scratch-ttl=5'], /--set scratch-ttl: "5" is not valid: .* no unit\. Use a duration/],
    [['--set', 'scratch-ttl'], /it has no =/],
    [['--set', 'scrach-ttl=1h'], /Did you mean scratch-ttl\?/],
    [['--set', 'owner=pod/x'], /"owner" is not a setting of a Namespace\. Use pending-timeout/],
    [['--set', 'ceilings=ttl=never'], /in "ttl=never", that is no ceiling/],
    [['--cluster-brake=lots'], /--cluster-brake: "lots" is not valid: .* Use a whole number/],
    [['--within=soon'], /--within: "soon" is not valid/],
  ]) {
    t.match(await tether(['plan', ...args], cluster.env), { code: 1, stderr: message });
  }
  t.same(
    (await cluster.list('Namespace')).filter(({ metadata }) => metadata.name === 'kube-tether'),
    [],
  );
});

async function planAndOptIn(picks) {
  const ns = await populate(picks);
  const { report } = await plan(ns, ...FLAGS, ...Object.entries(SET).map(([key, text]) => `--set=${key}=${text}`));
  await cluster.patch('Namespace', ns.name, {
    metadata: { labels: ours({ mode: 'enforce' }), annotations: ours(SET) },
  });
  return { ns, actions: report.actions };
}

async function comesTrue(t, service, { ns, actions }) {
  const keyOf = ({ object, action, reason }) => `${object} ${action} ${reason}`;
  const isOurs = ({ namespace, action, reason }) => namespace === ns.name && action && reason !== 'Teardown';
  const done = () => service.logs.filter((line) => isOurs(line) && !line.object.includes('control-'));
  await eventually('the actions', () => done().length >= actions.length);
  await laterDeadline(ns, 1);
  t.same(done().map(keyOf).sort(), actions.map(keyOf).sort(), 'the same objects, actions and reasons');
  const delays = actions.map((action) => {
    const line = done().find((each) => keyOf(each) === keyOf(action));
    return Math.round((new Date(line?.time) - Date.parse(action.at)) / 1000);
  });
  // How soon after is the machine's speed, and no matter for a test.
  t.ok(Math.min(0, ...delays) >= -2, `none came early. Seconds after the plan's time: ${delays}`);
}

await t.test('what it printed before the opt-in is what then happens', { jobs: 6 }, async (t) => {
  const sorts = Object.keys(SORTS);
  const pick = fc.tuple(fc.constantFrom(...sorts), fc.integer({ min: 1, max: 30 }));
  const mixes = fc.sample(fc.array(pick, { minLength: 4, maxLength: 10 }), { seed: SEED, numRuns: 5 });
  const [whole, ...random] = await Promise.all(
    [sorts.map((sort, index) => [sort, 15 + index]), ...mixes].map(planAndOptIn),
  );
  // Only now: it takes the scratch label off pods in a namespace that has not opted in.
  const service = await startService(t, cluster, { args: FLAGS });

  t.equal(whole.actions.length, 16);
  t.same(new Set(whole.actions.map(({ action }) => action)), new Set(['delete', 'force-delete', 'fail', 'report']));
  t.test('for every sort of object', (t) => comesTrue(t, service, whole));
  for (const [index, mix] of random.entries()) {
    t.test(`for mix ${index} of TETHER_PLAN_SEED=${SEED}`, (t) => comesTrue(t, service, mix));
  }
});
