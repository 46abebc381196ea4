import { APPROVALS_MAP, storedApproval } from '#dist/src/features/brake/approvals.js';
import { PAUSE_MAP } from '#dist/src/features/brake/pause.js';
import { NAME, PREFIX } from '#dist/src/model/names.js';
import { ours } from '../support/policy-cases.js';
import { refusal } from './support/memory-cluster.js';
import { scenario } from './support/scenario.js';
import { ownedBy } from './support/scenes.js';

const SLEEPY = { settings: { sleep: '300s', teardown: 'off' } };
const POD = { spec: { containers: [] }, status: { phase: 'Running' } };

/** A parent with one pod. `state()` is `awake`, `asleep` or `gone`, and `play` gives it at each second since its creation. */
function parent({ cluster, put, wait }, settings, { kind = 'StatefulSet', name = 'db' } = {}) {
  const object = put(kind, name, { namespace: 'team', annotations: ours(settings) }, { spec: {} });
  const below = ownedBy(object, kind === 'Job' ? 'batch/v1' : 'apps/v1', true).metadata;
  const pod = put('Pod', `${name}-0`, { namespace: 'team', ...below }, POD);
  const stored = () => cluster.get(kind, object.metadata);
  const state = () => (!stored() ? 'gone' : stored().metadata.annotations[`${PREFIX}asleep`] ? 'asleep' : 'awake');
  const until = (second) => wait(second - (Date.now() - Date.parse(object.metadata.creationTimestamp)) / 1000);
  async function play(t, expected) {
    for (const [second, wanted] of Object.entries(expected)) {
      await until(second);
      t.equal(state(), wanted, `${wanted} at ${second} s`);
    }
  }
  return Object.assign(object, { state, play, until, hasPod: () => cluster.get('Pod', pod.metadata) !== undefined });
}

const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const sleepy = (name, play, more) =>
  scenario(name, play, { ...SLEEPY, ...more, settings: { ...SLEEPY.settings, ...more?.settings } });

for (const [key, own, settings] of [
  ['ttl', { ttl: '100s' }],
  ['idle-ttl', { 'idle-ttl': '100s' }],
  ['default-ttl', {}, { 'default-ttl': '100s' }],
]) {
  await sleepy(
    `at its ${key} a parent loses its pod, and after its sleep it is deleted`,
    async (t, world) => {
      const db = parent(world, own);
      await db.play(t, { 99: 'awake', 102: 'asleep' });
      t.notOk(db.hasPod());
      await db.play(t, { 399: 'asleep', 403: 'gone' });
    },
    { settings },
  );
}

await sleepy('a Job and a bare pod never sleep, and `off` is no sleep', async (t, world) => {
  const all = [
    parent(world, { ttl: '100s' }, { kind: 'Job' }),
    parent(world, { ttl: '100s', sleep: 'off' }, { name: 'web' }),
  ];
  const [pod] = world.pods(1, { ttl: '100s' });
  await world.wait(102);
  t.same([...all.map((each) => each.state()), world.cluster.get('Pod', pod.metadata)], ['gone', 'gone', undefined]);
});

await sleepy(
  "in a sleeping Namespace a Job's pod and a bare pod run on",
  async (t, world) => {
    const [db, work] = [parent(world, {}), parent(world, {}, { kind: 'Job', name: 'work' })];
    world.pods(1);
    await world.wait(102);
    t.same([db.hasPod(), work.hasPod(), world.left()], [false, true, 2]);
    t.match(
      world.cluster.get('StatefulSet', db.metadata).metadata.annotations,
      ours({ 'sleeps-with': 'namespace/team' }),
    );
    world.edit(db, { 'keep-until': inSeconds(100) });
    await world.wait(1);
    t.same(Object.keys(world.cluster.get('StatefulSet', db.metadata).metadata.annotations), [`${PREFIX}keep-until`]);
    t.equal(world.told('Woken').length, 1);
  },
  { settings: { ttl: '100s' }, lifetimeKinds: ['namespaces'] },
);

await sleepy('what is kept wakes, and has a whole sleep again', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(350);
  world.edit(db, { 'keep-until': inSeconds(50) });
  await db.play(t, { 351: 'awake', 399: 'awake', 402: 'asleep', 699: 'asleep', 703: 'gone' });
});

await sleepy('an end that falls in an outage is followed by a whole sleep', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(10);
  await world.restart({}, () => db.until(1000));
  await db.play(t, { 1002: 'asleep', 1299: 'asleep', 1303: 'gone' });
});

await sleepy('a restart wakes nothing, and an outage lengthens the sleep after an idle-ttl', async (t, world) => {
  const db = parent(world, { 'idle-ttl': '100s' });
  await db.play(t, { 101: 'asleep' });
  await world.restart({}, () => db.until(141));
  await db.play(t, { 142: 'asleep', 439: 'asleep', 444: 'gone' });
  t.same(world.told('Woken'), []);
});

await sleepy('what was kept during an outage wakes, and loses no pod on the way', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(150);
  await world.restart({}, () => {
    world.put('Pod', 'db-0', { namespace: 'team', ...ownedBy(db, 'apps/v1', true).metadata }, POD);
    world.edit(db, { 'keep-until': 'forever' });
  });
  await db.play(t, { 160: 'awake' });
  t.ok(db.hasPod());
});

await sleepy('a shorter sleep is a change of terms: it gets a notice, and wakes nothing', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(200);
  world.edit(world.namespace, { sleep: '1s' });
  await db.play(t, { 205: 'asleep', 259: 'asleep', 265: 'gone' });
  t.match(world.told('ExpiresSoon').at(-1).message, /will be deleted at .*, when its sleep and this notice are over/);
});

await sleepy(
  'the brake holds a sleep, and counts sleeps that are taken away',
  async (t, world) => {
    const early = ['a', 'b'].map((name) => parent(world, { ttl: '1000s' }, { name }));
    await world.wait(10);
    for (const each of early) world.edit(each, { ttl: '100s' });
    await early[0].play(t, { 150: 'awake' });
    t.match(world.told('Braked')[0].message, /is due to be put to sleep because/);
    for (const each of early) world.edit(each, { ttl: '1000s' });
    await early[0].play(t, { 1002: 'asleep' });
    world.edit(world.namespace, { sleep: 'off' });
    await early[0].play(t, { 1500: 'awake' });
    t.match(world.told('Braked').at(-1).message, /is due to be deleted because/);
  },
  { settings: { brake: '1' } },
);

await sleepy('a pause holds a sleep, which then has its whole length', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  const pause = world.put('ConfigMap', PAUSE_MAP, { namespace: NAME }, { data: { cluster: '{}' } });
  await db.play(t, { 600: 'awake' });
  world.cluster.remove(pause);
  await db.play(t, { 602: 'asleep', 899: 'asleep', 903: 'gone' });
});

await sleepy('a stripped mark comes back, and a forged one does nothing', async (t, world) => {
  const [db, web] = [parent(world, { ttl: '100s' }), parent(world, { ttl: '1000s' }, { name: 'web' })];
  await db.until(150);
  const mark = world.cluster.get('StatefulSet', db.metadata).metadata.annotations[`${PREFIX}asleep`];
  world.cluster.edit(web, { metadata: { annotations: ours({ asleep: mark }) } }, NAME);
  world.edit(db, { asleep: null });
  await db.play(t, { 160: 'asleep', 399: 'asleep', 403: 'gone' });
  t.same([web.state(), web.hasPod()], ['awake', true]);
});

await sleepy('a sleep that cannot be read deletes nothing', async (t, world) => {
  await parent(world, { ttl: '100s', sleep: 'a while' }).play(t, { 102: 'asleep', 100_000: 'asleep' });
});

await sleepy('opting out wakes it', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(150);
  world.edit(world.namespace, {}, { mode: 'off' });
  await db.play(t, { 151: 'awake', 1000: 'awake' });
});

await sleepy(
  'an audit only says so',
  async (t, world) => {
    const db = parent(world, { ttl: '100s' });
    await db.play(t, { 1000: 'awake' });
    t.match([db.hasPod(), world.told('Asleep')[0].message], [true, /^Audit: statefulset\/db would be put to sleep/]);
  },
  { mode: 'audit' },
);

const CAPPED = { settings: { ceilings: 'ttl=100s' } };
const GREEDY = { ttl: '1d', sleep: '100d' };

await sleepy(
  "past a ceiling it sleeps for the namespace's sleep, whatever its own",
  async (t, world) => {
    const db = parent(world, GREEDY);
    await db.play(t, { 102: 'asleep' });
    world.edit(db, { 'keep-until': 'forever' });
    await db.play(t, { 399: 'asleep', 403: 'gone' });
    t.match(world.told('Asleep')[0].message, /so tether keep cannot wake it/);
  },
  CAPPED,
);

await sleepy(
  'marks that are stripped in an outage gain one notice past that',
  async (t, world) => {
    const db = parent(world, GREEDY);
    for (const second of [390, 450]) {
      await db.until(second);
      await world.restart({}, () => world.edit(db, { asleep: null, terms: null }));
    }
    await db.play(t, { 465: 'gone' });
  },
  CAPPED,
);

await sleepy(
  'so does an object that refuses the mark',
  async (t, world) => {
    const db = parent(world, GREEDY);
    await db.until(10);
    world.cluster.on({ verb: 'patch', kind: 'StatefulSet' }, { before: () => Promise.reject(refusal(422)) });
    await db.play(t, { 400: 'awake', 600: 'gone' });
  },
  CAPPED,
);

await sleepy(
  'the wait for an approval takes nothing off the sleep under a new ceiling',
  async (t, world) => {
    const db = parent(world, { ttl: '1d' });
    await db.until(200);
    world.edit(world.namespace, CAPPED.settings);
    await db.play(t, { 2000: 'awake' });
    const approval = storedApproval([{ object: db.metadata, plan: { reason: 'TtlExpired' } }], Date.now());
    world.put('ConfigMap', APPROVALS_MAP, { namespace: NAME }, { data: { approval } });
    await db.play(t, { 2002: 'asleep', 2298: 'asleep', 2303: 'gone' });
  },
  { settings: { brake: '0' } },
);

await sleepy(
  'nor does a pause that outlasts the ceiling, with a restart in it',
  async (t, world) => {
    const db = parent(world, { ttl: '100s' });
    const pause = world.put('ConfigMap', PAUSE_MAP, { namespace: NAME }, { data: { cluster: '{}' } });
    await db.until(3000);
    await world.restart();
    await db.play(t, { 5000: 'awake' });
    world.cluster.remove(pause);
    await db.play(t, { 5002: 'asleep', 5299: 'asleep', 5303: 'gone' });
  },
  CAPPED,
);

await sleepy('the mark of an earlier sleep cuts no notice short', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(150);
  const asleep = world.cluster.get('StatefulSet', db.metadata).metadata.annotations[`${PREFIX}asleep`];
  world.edit(db, { 'keep-until': 'forever' });
  await db.until(1000);
  await world.restart();
  world.edit(db, { 'keep-until': null });
  await world.wait(1);
  world.cluster.edit(db, { metadata: { annotations: ours({ asleep }) } }, NAME);
  await db.play(t, { 1059: 'awake', 1065: 'asleep', 1359: 'asleep', 1365: 'gone' });
});

await sleepy(
  'a Namespace holds no pod back once its kind is not named, and has a notice when it is again',
  async (t, world) => {
    const db = parent(world, {});
    await db.until(150);
    await world.restart({ lifetimeKinds: [] });
    world.put('Pod', 'db-0', { namespace: 'team', ...ownedBy(db, 'apps/v1', true).metadata }, POD);
    await db.until(1000);
    t.same([db.hasPod(), world.cluster.get('StatefulSet', db.metadata).metadata.annotations], [true, {}]);
    await world.restart();
    await db.until(1059);
    t.ok(db.hasPod());
    await db.until(1065);
    t.notOk(db.hasPod());
  },
  { settings: { ttl: '100s' }, lifetimeKinds: ['namespaces'] },
);

await sleepy(
  'no command is advised that a ceiling makes void',
  async (t, world) => {
    const old = parent(world, {}, { name: 'old' });
    await old.until(1500);
    parent(world, {}, { name: 'new' });
    const own = parent(world, { ttl: '100s', sleep: '1d' }, { name: 'own' });
    await world.wait(2000);
    const on = ({ metadata }) => world.told('Asleep').filter((each) => each.involvedObject.uid === metadata.uid);
    t.match(on(world.namespace)[0].message, /To wake it: tether keep statefulset\/new 1d -n team$/);
    t.match(on(own).at(-1).message, /so tether keep cannot wake it/);
  },
  { settings: { ttl: '2000s', sleep: '1d', ceilings: 'ttl=1000s' }, lifetimeKinds: ['namespaces'] },
);

await sleepy(
  'the brake counts a sleep that is taken away before it has begun',
  async (t, world) => {
    const db = parent(world, { ttl: '1000s' });
    await db.until(100);
    world.edit(db, { sleep: 'off' });
    await db.play(t, { 2000: 'awake' });
  },
  { settings: { brake: '0' } },
);

await sleepy('a new leader deletes no pod before it has looked at what is above it', async (t, world) => {
  const db = parent(world, { ttl: '100s' });
  await db.until(150);
  await world.restart({ beforeLeading: () => world.edit(db, { contact: 'last in the cache' }) }, () => {
    world.put('Pod', 'db-0', { namespace: 'team', ...ownedBy(db, 'apps/v1', true).metadata }, POD);
    world.pods(3000);
    world.edit(db, { 'keep-until': 'forever' });
  });
  await db.play(t, { 160: 'awake' });
  t.ok(db.hasPod());
});
