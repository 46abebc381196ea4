import t from 'tap';
import { alertsOf, alertsUrl } from '#dist/src/features/notify/alerts.js';
import { chatLine } from '#dist/src/features/notify/chat-text.js';
import { digestOf } from '#dist/src/features/notify/digest.js';
import { NewsSet } from '#dist/src/features/notify/news-set.js';

const AT = Date.UTC(2030, 0, 1);
const news = (more) => ({
  uid: '1',
  namespace: 'team',
  object: 'deployment/web',
  event: 'notice',
  at: AT,
  next: { action: 'sleep', at: AT + 60_000 },
  message: 'm',
  ...more,
});

t.test('a line says what happens, whom it concerns and what to do', async (t) => {
  const advice = 'kubectl annotate -n team --overwrite deployment/web kube-tether.io/keep-until=2030-01-02';
  t.equal(
    chatLine(news({ contact: 'shop@example.com', advice })),
    `\`deployment/web\` in \`team\` will be put to sleep at 2030-01-01T00:01:00Z. Contact: \`shop@example.com\`. To keep it: \`${advice}\``,
  );
});

t.test("users' text makes no mention, link or markup", async (t) => {
  for (const hostile of [
    '<!channel>',
    '<@U012AB3CD>',
    '<https://evil.example|click>',
    '[click](https://evil.example)',
    '![](//evil.example/x.png)',
    '<a href="https://evil.example">click</a>',
    '<users/all>',
    '@channel',
    'x @everyone',
    '@here@evil.example',
    '#town-square',
    'www.evil.example',
    'evil.example/login',
    '` *bold* `',
    '&lt;!here&gt;',
  ]) {
    const object = `role/${hostile}`;
    const { text, items } = digestOf(
      [news({ contact: hostile, object, message: hostile, advice: `tether keep '${object}' 1d` })],
      {},
    );
    t.notMatch(text, /[<>]|[@#]\w|\]\(|:\/\/|evil\.example|&lt;!here/, hostile);
    t.equal(text.split('`').length, 9, 'and stays in its code span');
    t.match(items, [{ contact: hostile, object }], 'the items have it as it is');
  }
});

t.test('a digest counts what it has no room for', async (t) => {
  const all = Array.from({ length: 100 }, (_, uid) => news({ uid, event: uid === 99 ? 'brake' : 'delete' }));
  const { text, items, omitted } = digestOf(all, { delete: 900 });
  t.match(text, /^kube-tether: 1 held by the brake, 999 deleted\n- .* is held by the brake[^]*\nAnd 9\d\d more/);
  t.same([items.length, omitted, text.length < 4000], [100, 900, true]);
});

t.test('the text says only the last that happened to an object', async (t) => {
  const { text, items } = digestOf([news({ event: 'delete', at: AT + 1000 }), news()], {});
  t.same(
    [text, items.length],
    ['kube-tether: 1 notice, 1 deleted\n- `deployment/web` in `team` was deleted at 2030-01-01T00:00:01Z.', 2],
  );
});

t.test('no namespace takes the room of the others', async (t) => {
  const set = new NewsSet({ inAll: 3, inOne: 2 });
  const added = ['a', 'a', 'a', 'b', 'c'].map((namespace, uid) => set.add(news({ namespace, uid })));
  t.same(added, [true, true, false, true, false]);
  const [first] = set.all();
  t.ok(set.add({ ...first }), 'newer news of the same thing takes none');
  set.remove(first);
  t.equal(set.all().length, 3, 'and is not taken for sent');
});

t.test('an alert that stands is not ended by one with the same labels', async (t) => {
  const ends = (alerts) => alerts.map(({ endsAt }) => Date.parse(endsAt) - AT);
  t.same(ends(alertsOf([news()], [news({ message: 'earlier' })], AT)), [300_000]);
  t.same(ends(alertsOf([news()], [news({ contact: 'earlier' })], AT)), [0, 300_000]);
});

t.test("Alertmanager's address may be typed with or without its path", async (t) => {
  for (const path of ['', '/', '/api/v2', '/api/v2/alerts', '/api/v2/alerts/'])
    t.equal(alertsUrl(new URL(`http://host:9093/am${path}`)).href, 'http://host:9093/am/api/v2/alerts');
});
