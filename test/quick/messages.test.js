// What is sent, and when. How it travels is in test/cluster/messages.test.js.
import { ENTRIES_KEY } from '#dist/src/features/history/entries.js';
import { HISTORY_MAP } from '#dist/src/model/names.js';
import { ours } from '../support/policy-cases.js';
import { refusal } from './support/memory-cluster.js';
import { scenario } from './support/scenario.js';

/** A scenario with both receivers and the history. Each post is `{ second, body }`, and `refusal(body)` may give a status. */
function heard(name, play, settings) {
  const receiver = () => {
    const send = async (body) => {
      send.tries.push({ second: Math.round((Date.now() - Date.UTC(2030, 0, 1)) / 1000), body });
      const code = send.refusal?.(body);
      if (!code) send.posts.push(send.tries.at(-1));
      return code ? { problem: `it answered ${code}`, code } : undefined;
    };
    return Object.assign(send, { tries: [], posts: [] });
  };
  const [notify, alertmanager] = [receiver(), receiver()];
  const events = () => notify.posts.flatMap(({ body }) => body.items.map(({ event, object }) => `${event} ${object}`));
  const options = { notify, alertmanager, history: true, settings: { teardown: 'off', ...settings } };
  return scenario(name, (t, world) => play(t, { ...world, notify, alertmanager, events }), options);
}

const set = ({ put }, settings) =>
  put('StatefulSet', 'db', { namespace: 'team', annotations: ours(settings) }, { spec: {} });
const firing = ({ posts }) =>
  posts
    .at(-1)
    .body.filter(({ endsAt }) => Date.parse(endsAt) > Date.now())
    .map(({ labels }) => labels.alertname);
const historyIn = ({ cluster }) =>
  cluster
    .get('ConfigMap', { namespace: 'team', name: HISTORY_MAP })
    .data[ENTRIES_KEY].trim()
    .split('\n')
    .map((line) => JSON.parse(line));

await heard(
  'a notice, the sleep, a last notice and the delete are each told once, through restarts',
  async (t, world) => {
    set(world, { ttl: '200s', sleep: '300s', 'created-by': 'maker' });
    const alerts = [];
    for (const seconds of [100, 70, 100, 200, 100]) {
      await world.wait(seconds - 10);
      await world.restart();
      await world.wait(10);
      alerts.push(firing(world.alertmanager).join());
    }
    t.same(
      world.events(),
      ['notice', 'sleep', 'notice', 'delete'].map((event) => `${event} statefulset/db`),
    );
    t.match(world.notify.posts[0], {
      second: 141,
      body: { items: [{ contact: 'maker', endsAt: '2030-01-01T00:03:20Z' }] },
    });
    t.same(alerts, ['', 'KubeTetherExpiresSoon', 'KubeTetherAsleep', 'KubeTetherAsleep,KubeTetherExpiresSoon', '']);
  },
);

await heard('what the last leader could not send, the next one does', async (t, world) => {
  world.notify.refusal = () => 500;
  set(world, { ttl: '200s' });
  await world.wait(170);
  t.match(world.bulletin().notify, { problem: 'it answered 500', failingSince: Number });
  t.ok(world.notify.tries.length > 1, 'it is retried');
  world.notify.refusal = undefined;
  await world.restart();
  await world.wait(2);
  t.same(world.events(), ['notice statefulset/db']);
  t.notOk(world.bulletin().notify.problem);
});

await heard('a delete that waits for its digest is still counted after a restart', async (t, world) => {
  world.pods(1, { ttl: '61s' });
  await world.wait(61.5);
  await world.restart();
  await world.wait(60);
  t.match(world.notify.posts, { length: 2, 1: { body: { text: /^kube-tether: 1 deleted\nSee /, omitted: 1 } } });
});

await heard('a digest that is too large for its receiver is cut down, and blocks none after it', async (t, world) => {
  world.notify.refusal = (body) => body.items.length > 20 && 413;
  world.pods(50, { ttl: '200s' });
  await world.wait(160);
  t.match(world.notify.posts, [{ body: { text: /^kube-tether: 50 notices/, items: { length: 10 }, omitted: 40 } }]);
});

await heard('a new leader waits out the minute of the last digest', async (t, world) => {
  set(world, { ttl: '100s' });
  await world.wait(45);
  await world.restart();
  world.pods(1, { ttl: '61s' });
  await world.wait(100);
  t.same(
    world.notify.posts.map(({ second }) => second),
    [41, 101],
  );
});

await heard('what is born with less than a notice sends nothing, unless that is changed', async (t, world) => {
  const [, changed] = world.pods(2, { ttl: '50s' });
  set(world, { 'idle-ttl': '50s', sleep: '300s' });
  await world.wait(10);
  world.edit(changed, { ttl: '20s' });
  await world.wait(500);
  t.same([world.left(), world.cluster.all('StatefulSet')], [0, []]);
  t.same(world.events(), ['notice pod/pod-1', 'delete pod/pod-1']);
});

await heard('an alert ends when its object is kept, and a later end is told anew', async (t, world) => {
  const db = set(world, { ttl: '200s' });
  await world.wait(150);
  world.edit(db, { 'keep-until': '2030-01-01T00:10:00Z' });
  await world.wait(6);
  t.match(world.alertmanager.posts.at(-1).body, { length: 1 });
  t.same(firing(world.alertmanager), []);
  await world.wait(400);
  t.same(world.events(), ['notice statefulset/db', 'notice statefulset/db']);
});

await heard(
  'the brake is told when it holds something',
  async (t, world) => {
    world.pods(2);
    await world.wait(100);
    world.edit(world.namespace, { 'default-ttl': '1s' });
    await world.wait(200);
    t.same(world.events(), ['notice pod/pod-0', 'notice pod/pod-1', 'brake pod/pod-0', 'brake pod/pod-1']);
    t.same(firing(world.alertmanager), ['KubeTetherObjectBraked', 'KubeTetherObjectBraked']);
  },
  { brake: '1' },
);

await heard('a wave sends one digest a minute, and is written to the history in a few writes', async (t, world) => {
  for (let second = 0; second < 60; second++) world.pods(40, { ttl: `${200 + second}s` });
  await world.wait(400);
  t.equal(world.left(), 0);
  const { posts } = world.notify;
  t.same(
    posts.map(({ second }) => second),
    [141, 201, 261],
  );
  t.equal(
    posts.reduce((sum, { body }) => sum + body.items.length + body.omitted, 0),
    2 * 2400,
    'all are counted',
  );
  t.ok(posts.every(({ body }) => body.items.length <= 100 && body.text.length < 4000));
  const writes = world.cluster.requests.filter(({ verb, name }) => name === HISTORY_MAP && verb !== 'get');
  t.ok(writes.length <= 3, `${writes.length} writes`);
  t.match(historyIn(world), { length: 1000, 999: { object: /^pod\/pod-23[6-9]\d$/ } }, 'it keeps the newest');
});

await heard('a history that cannot be written delays nothing, and catches up', async (t, world) => {
  const allow = world.cluster.on({ verb: 'create', name: HISTORY_MAP }, { before: () => Promise.reject(refusal(403)) });
  world.pods(1, { ttl: '10s' });
  world.pods(1, { ttl: '20s' });
  await world.wait(21);
  t.equal(world.left(), 0);
  await world.wait(10);
  allow();
  await world.wait(60);
  t.match(historyIn(world), { length: 2 });
});

await heard('nothing is lost if the history is deleted between its read and its write', async (t, world) => {
  world.pods(1, { ttl: '10s' });
  world.pods(1, { ttl: '20s' });
  await world.wait(15);
  const remove = () => world.cluster.remove(world.cluster.get('ConfigMap', { namespace: 'team', name: HISTORY_MAP }));
  world.cluster.on({ verb: 'patch', name: HISTORY_MAP }, { before: remove, once: true });
  await world.wait(10);
  t.match(historyIn(world), { length: 1, 0: { object: 'pod/pod-1' } });
});
