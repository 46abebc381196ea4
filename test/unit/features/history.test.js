import t from 'tap';
import { ENTRIES_KEY, entriesIn, textOf, writeTimeOf } from '#dist/src/features/history/entries.js';

const NOW = Date.UTC(2030, 1, 1);
const DAY = 86_400_000;
const entry = (secondsAgo, more) => ({
  at: new Date(NOW - secondsAgo * 1000).toISOString().replace('.000', ''),
  namespace: 'team',
  object: `pod/${secondsAgo}`,
  action: 'delete',
  reason: 'TtlExpired',
  message: 'gone',
  freed: { cpuCores: 0.5, memoryBytes: 1024 },
  ...more,
});
const many = (amount, from, more) => Array.from({ length: amount }, (_, at) => entry(from - at, more));
const read = (text, namespace = 'team') =>
  entriesIn({ metadata: { namespace }, data: { [ENTRIES_KEY]: text } }, 'own', NOW);

t.test('a line as this release writes it is read whole', async (t) => {
  const line =
    '{"at":"2030-01-31T10:00:00Z","namespace":"team","object":"job/a","action":"delete","reason":"JobExpired","message":"m",' +
    '"setting":"job-ttl","source":"namespace/team","createdBy":"maker","setBy":"setter","freed":{"cpuCores":1,"memoryBytes":2},"finished":true}\n';
  t.equal(textOf(read(line)), line);
  t.equal(textOf(read(`\ufeff${line.replace('\n', '\r\n')}`)), line, 'also as an editor saves it');
});

t.test('what is no entry is passed over, and spoils no other', async (t) => {
  const lines = [
    'not json',
    '{"at":',
    'null',
    '[]',
    entry(1, { at: 'soon' }),
    entry(1, { object: { toString: 1 } }),
    entry((31 * DAY) / 1000),
    entry(-3600),
    entry(1, { namespace: 'other' }),
    entry(2, { freed: { cpuCores: 'many', memoryBytes: -1 }, message: 'x'.repeat(100_000), createdBy: 7 }),
    entry(3, { freed: null }),
  ].map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
  const nothing = { cpuCores: 0, memoryBytes: 0 };
  t.match(read(lines.join('\n')), {
    length: 2,
    0: { freed: nothing, message: /^x{1021}\.{3}$/, createdBy: undefined },
    1: { freed: nothing },
  });
  t.match(read(lines.join('\n'), 'own'), { length: 3 }, "only the service's own speaks of other namespaces");
});

t.test('of one that is filled, only the end is read', async (t) => {
  const around = [entry(2), ...Array(500_000).fill({}), entry(1)].map((each) => JSON.stringify(each));
  t.match(read(around.join('\n')), { length: 1, 0: { object: 'pod/1' } });
});

t.test('finished pods never crowd out what was live', async (t) => {
  const kept = read(textOf([...many(5, 100_000), ...many(5000, 5000, { finished: true })]));
  t.same([kept.filter(({ finished }) => !finished).length, kept.length, kept.at(-1).object], [5, 105, 'pod/1']);

  const long = { message: '語'.repeat(1000) };
  const text = textOf([...many(1000, 100_000, long), ...many(100, 100, { ...long, finished: true })]);
  t.ok(Buffer.byteLength(text) <= 800_000, 'it fits a ConfigMap');
  t.match(read(text).at(-1), { object: 'pod/99001' }, 'where there is no room for both');
});

t.test('a write that is repeated adds nothing', async (t) => {
  const first = textOf([entry(1)]);
  t.equal(textOf([...read(first), entry(1)]), first);
});

t.test('one entry is written in seconds, and a wave within a minute', async (t) => {
  t.equal(writeTimeOf({ firstAt: 0, lastAt: 0, size: 1 }), 2000);
  t.equal(writeTimeOf({ firstAt: 0, lastAt: 30_000, size: 5000 }), 32_000);
  t.equal(writeTimeOf({ firstAt: 0, lastAt: 59_999, size: 10_000 }), 60_000);
});
