import t from 'tap';
import { standingOf } from '#dist/src/features/notify/news.js';
import { endsOf } from '#dist/src/features/planners.js';
import { promisedBy } from '#dist/src/lifetimes/end.js';
import { markFor, promisedOn } from '#dist/src/lifetimes/mark.js';
import { assertTimes, at, factsAt, ours, reference, scoped, time, tracked } from '../../support/policy-cases.js';

const [HOUR, DAY, MONTH] = [3600, 86_400, 30 * 86_400];

/** The end of a pod after a leader has seen it at each of these seconds, with these options. */
function endAfter(sights) {
  let [past, ends] = [{}, []];
  for (const [second, { defaults, mode, more, ...options }] of Object.entries(sights)) {
    const object = tracked('Pod', 'app', { status: { phase: 'Running' }, ...options });
    const facts = factsAt(Number(second), { pastOf: () => ({ ...past, ...more }) });
    ends = endsOf(scoped(object, { settings: defaults, mode }), facts);
    past = { promised: promisedBy(ends), unedited: object, overstayFrom: ends[0]?.overstay?.from };
  }
  return ends[0];
}

const ttl = (text, more) => ({ settings: { ttl: text, ...more } });
const given = (text, more) => ({ defaults: { 'default-ttl': text, ...more } });
const controlled = { ownerReferences: [reference('ReplicaSet', 'web', { controller: true })] };

t.test('a change of terms takes a notice, as long as expiry-notice or its age', async (t) => {
  const inTwoHours = (before, after) => ({ 0: before, [2 * HOUR]: after });
  assertTimes(t, endAfter, [
    ['a new object gets its lifetime', { 0: given('1m') }, 60],
    ['a young one its age', { 0: {}, 600: given('1m') }, 1200],
    ['an old one a whole notice', { 0: {}, [MONTH]: given('1m') }, MONTH + DAY],
    ['of the length that is set', { 0: {}, [MONTH]: given('1m', { 'expiry-notice': '1h' }) }, MONTH + HOUR],
    ['or no end, if that cannot be read', { 0: {}, [MONTH]: given('1m', { 'expiry-notice': 'soon' }) }, Infinity],
    ['a later end stands', { 0: {}, 600: given('1h') }, HOUR],
    ['an orphan', inTwoHours({ ...ttl('1h'), ...controlled }, ttl('1h')), 4 * HOUR],
    ['a lost ignore', inTwoHours(ttl('1h', { ignore: 'true' }), ttl('1h')), 4 * HOUR],
    ['a lost keep-until', inTwoHours(ttl('1h', { 'keep-until': 'forever' }), ttl('1h')), 4 * HOUR],
    ['a new ceiling', inTwoHours(ttl('9d'), { ...ttl('9d'), defaults: { ceilings: 'ttl=1h' } }), 4 * HOUR],
    ['an opt-in', inTwoHours({ ...ttl('1h'), mode: 'audit' }, ttl('1h')), 4 * HOUR],
    ['a second change takes another', { 0: {}, 600: given('1h'), 3000: given('1m') }, 6000],
    ['one that ends it later takes none', { 0: given('1h'), 3000: given('70m') }, 4200],
    ['the notice does not move', { 0: {}, 600: given('1m'), 1100: given('1m') }, 1200],
    ['unless expiry-notice is lowered', { 0: {}, 600: given('1m'), 700: given('1m', { 'expiry-notice': '3m' }) }, 780],
    ['a finished pod gets none', { 0: {}, 600: { ...given('1m'), status: { phase: 'Failed' } } }, 60],
  ]);
});

t.test('what is no change of terms takes none', async (t) => {
  const kept = ttl('1h', { 'keep-until': time(9 * DAY) });
  assertTimes(t, endAfter, [
    ['a plain ttl', { 0: ttl('1h'), [MONTH]: ttl('1h') }, HOUR],
    ['a keep-until that has run out', { 0: kept, [MONTH]: kept }, 9 * DAY],
  ]);
});

t.test('a ttl that is typed on the object', async (t) => {
  assertTimes(t, endAfter, [
    ['is obeyed', { 0: {}, [HOUR]: ttl('61m') }, 3660],
    ['and stays so', { 0: {}, [HOUR]: ttl('61m'), 3650: ttl('61m') }, 3660],
    ['unless it has passed', { 0: {}, [HOUR]: ttl('59m') }, 2 * HOUR],
  ]);
  t.ok(endAfter({ 0: {}, [HOUR]: ttl('61m') }).brakeableUntil, 'the brake counts it all the same');
});

t.test('at first sight', async (t) => {
  const promising = (seconds, manager = 'kube-tether') => ({
    ...given('1m'),
    annotations: ours({ expires: time(seconds) }),
    managedFields: [{ manager, fieldsV1: { 'f:metadata': { 'f:annotations': { 'f:kube-tether.io/expires': {} } } } }],
  });
  assertTimes(t, endAfter, [
    ['an end that has passed takes a notice', { [MONTH]: ttl('1h') }, MONTH + DAY],
    ['so does one in a new spelling', { [MONTH]: ttl('2030-01-02') }, MONTH + DAY],
    ['and one that is nearer than a notice', { 3000: ttl('1h') }, 6000],
    ['a notice that an earlier release gave is honoured', { 600: promising(5000) }, 5000],
    ["another's mark is none", { 600: promising(5000, 'kubectl-rollout') }, 1200],
    ['no mark shortens it', { [MONTH]: promising(30) }, MONTH + DAY],
  ]);
  t.equal(endAfter({ [MONTH]: ttl('1h') }).brakeableUntil, undefined, 'the brake does not count it');
});

t.test('a forward jump of the clock', async (t) => {
  const jump = (seconds) => ({ 0: ttl('2d'), [seconds]: { ...ttl('2d'), more: { jumpedMs: seconds * 1000 } } });
  assertTimes(t, endAfter, [
    ['puts an end off by the jump', jump(2 * HOUR), 2 * DAY + 2 * HOUR],
    ['at most by a notice', jump(MONTH), MONTH + DAY],
    // Seed 1425 of the soak.
    [
      'and a new ceiling meanwhile takes none of that',
      { ...jump(2 * HOUR), [2 * DAY + HOUR]: { ...ttl('2d'), defaults: { ceilings: 'ttl=1h' } } },
      2 * DAY + 2 * HOUR,
    ],
  ]);
  t.equal(endAfter(jump(MONTH)).brakeableUntil, undefined);
});

t.test('a jump does not put off the message about an end', async (t) => {
  const scope = scoped(tracked('Pod', 'app', { status: { phase: 'Running' }, ...ttl('3d') }));
  const promised = promisedBy(endsOf(scope, factsAt(0, { pastOf: () => ({}) })));
  const facts = factsAt(60, { pastOf: () => ({ promised, jumpedMs: 60_000 }) });
  const { changesAt } = standingOf(scope, endsOf(scope, facts), { ...facts, whyBraked: () => undefined });
  t.equal(changesAt, at(2 * DAY + 60), 'it comes one notice before');
});

t.test('a tenant has one notice past a ceiling', async (t) => {
  const capped = (more) => ({ ...ttl('9d', more), defaults: { ceilings: 'ttl=1h', 'expiry-notice': '10m' } });
  const stripped = { ...capped({ 'expiry-notice': '300d' }), more: { promised: undefined } };
  assertTimes(t, endAfter, [
    ['however often its mark is lost', { 0: capped(), 3500: stripped, 4000: stripped, 4100: stripped }, 4200],
  ]);
});

// Seed 1403 of the soak.
t.test('a sleep past a ceiling is not cut short without a notice', async (t) => {
  const defaults = { ceilings: 'ttl=1h, scratch-ttl=1h', sleep: '9d' };
  /** The `change` comes on the third day, and is looked at again an hour later. */
  function deleteAfter(change, { first, approvedAt } = {}) {
    let [past, ends] = [{}, []];
    const sights = [[0, first], [60], [HOUR], [2 * HOUR], [3 * DAY, change], [3 * DAY + HOUR, change]];
    for (const [second, { above, ...options } = {}] of sights) {
      const object = tracked('Deployment', 'web', { ...ttl('30d'), ...options });
      const asleepSince = () => (second > HOUR ? at(HOUR) : undefined);
      const pastOf = () => ({ ...past, approvedAt: at(second) > approvedAt ? approvedAt : undefined });
      ends = endsOf(scoped(object, { settings: { ...defaults, ...above } }), factsAt(second, { pastOf, asleepSince }));
      past = { promised: promisedBy(ends), overstayFrom: ends[0]?.overstay?.from };
    }
    return Math.min(...ends.map((end) => end.at));
  }
  t.equal(deleteAfter({}), at(HOUR + 9 * DAY), 'left alone');
  const changes = {
    'by another lifetime': { labels: ours({ scratch: 'run' }) },
    'by turning it off': ttl('30d', { sleep: 'off' }),
    "by lowering the namespace's": { above: { sleep: '1m' } },
  };
  const pasts = {
    'born with its ttl': {},
    'given its ttl later': { first: { settings: {} } },
    'approved meanwhile': { approvedAt: at(3 * DAY + 60) },
  };
  for (const [how, change] of Object.entries(changes))
    for (const [which, past] of Object.entries(pasts))
      t.equal(deleteAfter(change, past), at(4 * DAY), `${how}, ${which}`);
});

// Seed 2276 of the soak.
t.test('with less than a second left to sleep under a ceiling, the delete waits for that', async (t) => {
  const scope = scoped(tracked('Deployment', 'web', ttl('1m', { sleep: '1d' })), { settings: { ceilings: 'ttl=1h' } });
  const promised = promisedBy(endsOf(scope, factsAt(0)));
  const endAt = (second) => endsOf(scope, factsAt(second, { pastOf: () => ({ promised }) }))[0];
  t.match(endAt(HOUR - 1.5), { action: 'sleep', at: at(60) });
  t.match(endAt(HOUR - 0.5), { action: 'delete', at: at(HOUR) });
  t.match(endAt(HOUR + 0.5), { action: 'delete', at: at(HOUR) }, 'and no longer');
});

t.test('the brake counts an end that was brought forward', async (t) => {
  const until = (sights) => endAfter(sights).brakeableUntil;
  const mistake = { 0: given('9d'), 600: given('1d') };
  t.equal(until({ 0: given('1m'), 600: given('1m') }), undefined, 'not the one that it was created with');
  t.equal(until(mistake), Infinity);
  t.equal(until({ ...mistake, 700: given('9d') }), undefined, 'until that is corrected');
  t.equal(until({ ...mistake, 700: { ...given('1d'), more: { approvedAt: at(650) } } }), undefined, 'or approved');
  t.ok(until({ ...mistake, 700: { ...given('1d'), more: { approvedAt: at(550) } } }), 'after the change');
  const ceilings = 'ttl=10d';
  t.equal(until({ 0: given('9d', { ceilings }), 600: given('1d', { ceilings }) }), at(10 * DAY), 'up to its ceiling');
  t.equal(until({ 0: given('9d'), 600: given('9d', { ceilings: 'ttl=1h' }) }), Infinity, 'but past a new one');
  t.notOk(until({ 0: {}, 600: { ...given('1d'), status: { phase: 'Failed' } } }), 'not of what has finished');
});

t.test('the mark', async (t) => {
  const { promised } = endAfter({ 0: {}, 600: given('1m') });
  const text = markFor(tracked('Pod', 'app'), promised, 'key');
  const owned = { 'f:metadata': { 'f:annotations': { 'f:kube-tether.io/terms': {} } } };
  const read = (terms, { name = 'app', key = 'key', manager = 'kube-tether' } = {}) =>
    promisedOn(tracked('Pod', name, { settings: { terms }, managedFields: [{ manager, fieldsV1: owned }] }), key);
  t.same(read(text), { terms: promised.terms, notice: promised.notice, change: promised.change });
  t.equal(read(text.replace(`${at(1200)}`, `${at(601)}`)), undefined, 'is none when edited');
  t.equal(read(text, { name: 'other' }), undefined, 'on another object');
  t.equal(read(text, { key: 'other' }), undefined, 'from another installation');
  t.equal(read(text, { manager: 'kubectl-rollout' }), undefined, 'or when another has put it back');
  for (const junk of ['', '7', 'null', '{}', '{"terms":{},"change":3}', '{'.repeat(9000)])
    t.equal(read(junk, { key: '' }), undefined, junk.slice(0, 30));
});
