// Every way to keep something, against every path that deletes. All is made overdue behind a pause, and then let loose.
import t from 'tap';
import { formatTime } from '#dist/src/base/time.js';
import { PAUSE_MAP, pauseKey, storedPause } from '#dist/src/features/brake/pause.js';
import { LIFETIMES } from '#dist/src/features/planners.js';
import { NAME } from '#dist/src/model/names.js';
import { must } from '../support/command-line.js';
import { configMap, deployment, IMAGE, job, pod, startCluster, startService, statefulSet } from '../support/index.js';
import { releaseWith, secret } from '../support/named-kinds.js';
import {
  annotate,
  eventOn,
  eventually,
  gone,
  isLive,
  laterDeadline,
  markOf,
  once,
  ours,
  secondsEndingSoon,
} from '../support/outcomes.js';
import { grant } from '../support/rights.js';
import { tetherJson } from '../support/tether.js';
import { FAST_CONTROLLERS } from '../support/trees.js';

const cluster = await startCluster(t, {
  sessions: true,
  users: [{ name: 'editor' }],
  // It would remove the ghosts that we have to leave.
  controllerManagerFlags: [...FAST_CONTROLLERS, '--controllers=*,-pod-garbage-collector-controller'],
});
const release = await releaseWith(cluster, { lifetimeKinds: ['namespaces', 'secrets'] });
const flags = ['--node-quarantine=1s', '--expiry-notice=1s', '--max-actions-per-minute=6000'];
const service = await startService(t, cluster, { ...release, args: [...release.args, ...flags] });
await grant(cluster, `system:serviceaccount:${NAME}:${NAME}`, [{ resources: ['nodes/proxy'], verbs: ['get'] }]);
await must(cluster.kubectl, 'create clusterrolebinding runners --clusterrole=edit --group=system:serviceaccounts');

const after1s = (key, more) => ({ annotations: ours({ [key]: '1s' }), ...more });
const scratch = { labels: ours({ scratch: 'run' }) };
const ending = (command) => ({ command: [command], podSpec: { restartPolicy: 'Never' } });
const shell = { podSpec: { containers: [{ name: 'main', image: IMAGE, stdin: true }] } };

/** By the name of its object. `key` is the setting that `never` replaces, and `live` what the brake counts. */
const PATHS = {
  'ttl-pod': { key: 'ttl', live: true, build: (name) => pod(name, after1s('ttl')) },
  'ttl-parent': { key: 'ttl', live: true, build: (name) => deployment(name, after1s('ttl', { replicas: 0 })) },
  'ttl-named': { key: 'ttl', live: true, build: (name) => secret(name, after1s('ttl')) },
  idle: { key: 'idle-ttl', live: true, build: (name) => deployment(name, after1s('idle-ttl', { replicas: 0 })) },
  default: { key: 'ttl', lifetime: 'default-ttl', live: true, build: (name) => statefulSet(name, { replicas: 0 }) },
  scratch: { key: 'scratch-ttl', live: true, build: (name) => pod(name, after1s('scratch-ttl', scratch)) },
  detached: {
    key: 'detached-ttl',
    live: true,
    build: (name) => pod(name, after1s('detached-ttl', { ...scratch, ...shell })),
  },
  made: { key: 'made-by', lifetime: 'creations-ttl', live: true, build: pod, create: createFromRunner },
  finished: { key: 'finished-ttl', build: (name) => pod(name, after1s('finished-ttl', ending('true'))) },
  failed: { key: 'failed-ttl', build: (name) => pod(name, after1s('failed-ttl', ending('false'))) },
  job: { key: 'job-ttl', build: (name) => job(name, after1s('job-ttl', ending('true'))) },
  ghost: { build: (name) => pod(name, { podSpec: { nodeName: 'long-gone' } }) },
};

async function createFromRunner(ns, input) {
  await ns.create(pod('runner', after1s('creations-ttl')));
  const token = await ns.kubectl([
    'create',
    'token',
    'default',
    '--bound-object-kind=Pod',
    '--bound-object-name=runner',
  ]);
  await must(ns.kubectl, `--token=${token.stdout.trim()} create -f -`, { input });
  await ns.remove('Pod', 'runner', { gracePeriodSeconds: 0 });
}

const isLifetime = ({ key }) => key !== undefined;
const onEach = (settingsFor) => (targets) =>
  Promise.all(targets.map((each) => annotate(each.ns, each.kind, each.name, settingsFor(each))));
const onNamespaces = (metadata) => (targets) =>
  Promise.all(
    [...new Set(targets.map(({ ns }) => ns.name))].map((name) => cluster.patch('Namespace', name, { metadata })),
  );
const unset = (word) => onEach(({ key }) => (key ? { [key]: key === 'made-by' ? null : word } : {}));
const TOMORROW = formatTime(Date.now() + 86_400_000);

/** What each does to the targets, and which it keeps if not all. */
const WAYS = {
  nothing: { keeps: () => false },
  ignore: { apply: onEach(() => ({ ignore: 'true' })) },
  'ignore-above': { apply: onNamespaces({ annotations: ours({ ignore: 'true' }) }) },
  audit: { apply: onNamespaces({ labels: ours({ mode: 'audit' }) }) },
  off: { apply: onNamespaces({ labels: ours({ mode: 'off' }) }) },
  never: { apply: unset('never'), keeps: isLifetime },
  forever: { apply: unset('forever'), keeps: isLifetime },
  'keep-until': { apply: onEach(() => ({ 'keep-until': 'forever' })), keeps: isLifetime },
  'keep-until-above': { apply: onNamespaces({ annotations: ours({ 'keep-until': TOMORROW }) }), keeps: isLifetime },
  pause: {},
  'brake-without-change': { apply: onNamespaces({ annotations: ours({ brake: '0' }) }), keeps: () => false },
  brake: { apply: bringForward, keeps: ({ live = false }) => live },
};

async function bringForward(targets) {
  await onNamespaces({ annotations: ours({ brake: '0', 'keep-until': 'forever' }) })(targets);
  for (const { ns, kind, name } of targets.filter(({ live }) => live))
    await once(ns, kind, name, (each) => markOf(each, 'terms').includes('"keep":null'));
  await onNamespaces({ annotations: ours({ 'keep-until': null }) })(targets);
}

async function stage(way) {
  const [ns, doomed] = await Promise.all([
    cluster.namespace({ name: way, mode: 'enforce', annotations: ours({ 'default-ttl': 'statefulsets=1s' }) }),
    cluster.namespace({ name: `${way}-namespace`, mode: 'enforce', annotations: ours({ ttl: '1s' }) }),
  ]);
  const targets = Object.entries(PATHS).map(async ([name, path]) => {
    const object = path.build(name);
    await (path.create ? path.create(ns, object) : ns.create(object));
    return { ...path, way, ns, name, kind: object.kind };
  });
  const all = [
    ...(await Promise.all(targets)),
    { way, ns: doomed, key: 'ttl', live: true, name: doomed.name, kind: 'Namespace' },
  ];
  const isHeld = (target) => service.logs.some((line) => line.heldBy && isAbout(line, target));
  await eventually(`everything in ${way} to be due`, () => all.every(isHeld));
  await WAYS[way].apply?.(all);
  return all;
}

const isAbout = (line, { ns, kind, name }) =>
  line.namespace === ns.name && line.object === `${kind.toLowerCase()}/${name}`;
const wasDeleted = (target) =>
  service.logs.some((line) => isAbout(line, target) && /^\S+ was .*deleted because/.test(line.msg));

await t.test('each lifetime is among the paths', async (t) => {
  const keys = Object.values(PATHS).map(({ key, lifetime = key }) => lifetime);
  t.same(
    LIFETIMES.filter(({ key }) => !keys.includes(key)),
    [],
  );
});

await t.test('each way keeps what it should, and no more', async (t) => {
  const own = cluster.in(NAME);
  const paused = storedPause(Date.now(), Infinity);
  await own.create({ ...configMap(PAUSE_MAP), data: { cluster: paused } });
  const targets = (await Promise.all(Object.keys(WAYS).map(stage))).flat();
  const data = { cluster: null, [pauseKey('pause')]: paused, [pauseKey('pause-namespace')]: paused };
  await own.patch('ConfigMap', PAUSE_MAP, { data });

  const isKept = (target) => WAYS[target.way].keeps?.(target) ?? true;
  await eventually('what nothing keeps to go', () => targets.every((each) => isKept(each) || wasDeleted(each)));
  await laterDeadline(await cluster.namespace({ mode: 'enforce' }), 5);
  for (const target of targets) {
    const { way, ns, kind, name } = target;
    const fate = [await isLive(ns, kind, name), !wasDeleted(target)];
    t.same(fate, Array(2).fill(isKept(target)), `${way}: ${kind} ${name} ${isKept(target) ? 'stays' : 'goes'}`);
  }
});

await t.test('whoever may not delete it can neither give it an end nor bring that nearer', async (t) => {
  const far = { 'keep-until': TOMORROW, ttl: '30d' };
  const ns = await cluster.namespace({ mode: 'enforce', annotations: ours(far) });
  await grant(cluster, 'editor', [
    { resources: ['pods', 'deployments', 'jobs', 'secrets', 'namespaces'], verbs: ['get', 'patch'] },
  ]);
  const editor = cluster.as('editor', ns.name);
  const own = ['ttl', 'idle-ttl'];
  const KEYS = {
    Pod: [...own, 'scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl', 'failed-ttl'],
    Deployment: own,
    Job: ['job-ttl', 'failed-ttl'],
    Secret: own,
    Namespace: own,
  };
  for (const build of [pod, deployment, job, secret]) await ns.create(build('x', { annotations: ours(far) }));
  for (const [kind, keys] of Object.entries(KEYS)) {
    const name = kind === 'Namespace' ? ns.name : 'x';
    const nearer = [
      { 'keep-until': null },
      { 'keep-until': formatTime(Date.now() + 60_000) },
      { 'expiry-notice': '1ms' },
    ];
    for (const change of [...keys.map((key) => ({ [key]: '1d' })), ...nearer]) {
      await t.rejects(annotate(editor, kind, name, change), /may not delete it/, `${kind}: ${JSON.stringify(change)}`);
    }
    await t.resolves(
      annotate(editor, kind, name, { 'keep-until': 'forever', ttl: 'never' }),
      `${kind}: keeping takes no right`,
    );
  }
});

await t.test(
  'Namespaces are counted together against the flag, and everything against the cluster brake',
  async (t) => {
    await service.restart({ args: [...release.args, ...flags, '--brake=1', '--cluster-brake=2'] });
    const pair = await Promise.all(
      [1, 2].map(() => cluster.namespace({ mode: 'enforce', annotations: ours({ brake: 'off' }) })),
    );
    for (const { name } of pair) {
      await annotate(cluster, 'Namespace', name, {
        ttl: `${secondsEndingSoon(await cluster.get('Namespace', name), 5)}s`,
      });
    }
    for (const ns of pair) {
      await eventOn(ns, ns.name, 'Braked', /\d Namespaces, and the brake is 1/);
      t.ok(await isLive(cluster, 'Namespace', ns.name));
    }

    const others = await Promise.all([1, 2].map(() => cluster.namespace({ mode: 'enforce' })));
    for (const ns of others) {
      await ns.create(pod('alone', { annotations: ours({ ttl: '1h' }) }));
      const seen = await once(ns, 'Pod', 'alone', (each) => markOf(each, 'terms'));
      await annotate(ns, 'Pod', 'alone', { ttl: `${secondsEndingSoon(seen, 5)}s` });
    }
    for (const ns of others) await eventOn(ns, 'alone', 'Braked', /in the cluster, and the cluster brake is 2/);
    const { report } = await tetherJson(['approve', '--yes'], cluster.env);
    t.ok(report.approved.some(({ object }) => object === `namespace/${pair[0].name}`));
    await Promise.all([...others.map((ns) => gone(ns, 'Pod', 'alone')), gone(cluster, 'Namespace', pair[0].name)]);
  },
);
