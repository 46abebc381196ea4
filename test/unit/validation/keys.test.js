import t from 'tap';
import { FOREIGN_LABELS, LABELS, PREFIX } from '#dist/src/model/names.js';
import { keysNeedingDeleteRight } from '#dist/src/validation/delete-right.js';
import { judgeKeys } from '#dist/src/validation/keys.js';
import { judgeEnds } from '#dist/src/validation/lifetimes.js';
import { admissionFor, at, factsAt, ours, rawObject, rawPod, under } from '../../support/policy-cases.js';

t.test('keys that need the right to delete', async (t) => {
  const keysOf = (options, before = {}) =>
    keysNeedingDeleteRight(admissionFor(rawPod(options), { old: rawPod(before) })).map((key) =>
      key.slice(PREFIX.length),
    );
  const every = {
    settings: { 'scratch-ttl': '1h', 'finished-ttl': '1h', ttl: '1h', owner: 'job/a' },
    labels: { scratch: '' },
  };
  t.same(keysOf(every), ['scratch-ttl', 'finished-ttl', 'ttl', 'owner', 'scratch']);
  t.same(keysOf(every, every), [], 'not when they stay as they are');
  t.same(keysOf({}, every), [], 'not when they are removed');
  t.same(keysOf({ settings: { ttl: ' Never', 'pending-timeout': '1s' } }), [], 'not never, nor other settings');
  t.same(keysOf({ settings: { ttl: '61m', 'finished-ttl': '59m' } }, every), ['finished-ttl'], 'not one that grows');
  t.same(keysNeedingDeleteRight(admissionFor(rawPod(every))), [], 'not on a new object');
});

t.test('what a user typed', async (t) => {
  const bad = { settings: { 'pending-timeout': '10' } };
  const inTemplate = (settings) => ({ template: { metadata: { annotations: ours(settings) } } });
  const said = (raw, options) => {
    const { denial, warnings = [] } = judgeKeys(admissionFor(raw, options));
    return denial ? `denied: ${denial.message}` : warnings.join();
  };
  const cases = [
    [
      'a bad value is denied',
      said(rawPod(bad)),
      /^denied: kube-tether.io\/pending-timeout: "10" is not valid: .*no unit. Use a duration/,
    ],
    [
      "also in a CronJob's pod template",
      said(rawObject('CronJob', 'a', { spec: { jobTemplate: { spec: inTemplate(bad.settings) } } })),
      /^denied: .* in the pod template: "10"/,
    ],
    ['not when it is already stored', said(rawPod(bad), { old: rawPod(bad) }), /^$/],
    ["nor on a controller's pod", said(rawPod({ ...bad, ...under('Job') })), /^$/],
    [
      'a misspelt key gets the nearest',
      said(rawPod({ settings: { tll: '1h' } })),
      /^"kube-tether.io\/tll" is not a key [^,]*; did you mean kube-tether.io\/ttl\?$/,
    ],
    ['in any case', said(rawPod({ settings: { keepUntil: '1h' } })), /did you mean kube-tether.io\/keep-until\?$/],
    ['a label too', said(rawPod({ labels: { exlusive: 'db' } })), /did you mean kube-tether.io\/exclusive\?$/],
    ['one that is like none gets no guess', said(rawPod({ settings: { colour: 'red' } })), /knows; tether explain/],
    ["YAML's false is a mode", said(rawObject('Namespace', 'a', { labels: { mode: 'false' } })), /^$/],
    ['its true is none', said(rawObject('Namespace', 'a', { labels: { mode: 'true' } })), /is not a mode/],
    ['a setting as a label gets a hint', said(rawPod({ labels: { ttl: '1h' } })), /^".*must be an annotation/],
    [
      'a ttl on an Ingress points to owner',
      said(rawObject('Ingress', 'a', { settings: { ttl: '1h' } })),
      /^\S+ means nothing on an Ingress: give it a kube-tether.io\/owner/,
    ],
    [
      'a misplaced key is told its place',
      said(rawPod({ settings: { 'job-ttl': '1h' } })),
      /^\S+ means nothing on a Pod: put it on a Job or Namespace$/,
    ],
    [
      'a ttl in a template points to the parent',
      said(rawObject('Job', 'a', { spec: inTemplate({ ttl: '1h' }) })),
      /put it on the top parent$/,
    ],
  ];
  for (const [name, message, expected] of cases) t.match(message, expected, name);
});

t.test('keys where they lie dormant, and who is taken to have typed them', async (t) => {
  const inTemplate = (metadata) =>
    judgeKeys(admissionFor(rawObject('StatefulSet', 'db', { spec: { template: { metadata } } })));
  t.match(inTemplate({ annotations: ours({ ttl: '1h' }) }).warnings, ['deletes it once it is orphaned']);
  t.match(inTemplate({ labels: ours({ scratch: 'run' }) }).warnings, ['deletes it once it is orphaned']);

  const controlled = (settings) => rawObject('StatefulSet', 'db', { ...under('Job'), settings });
  const late = judgeKeys(admissionFor(controlled({ ttl: '5m' }), { old: controlled(), now: at(3600) }));
  t.equal(late.denial, undefined, 'a ttl that means nothing is not denied as past');

  const bad = { settings: { 'pending-timeout': '300' } };
  const username = 'system:serviceaccount:kube-system:installer';
  t.ok(judgeKeys(admissionFor(rawObject('Deployment', 'web', bad), { username })).denial, "an installer's parent");
  t.ok(judgeKeys(admissionFor(rawPod(bad), { username })).denial, 'and its pod');
  const deployer = rawPod({ ...bad, metadata: { labels: { [FOREIGN_LABELS.deployerFor]: 'web-1' } } });
  t.notOk(judgeKeys(admissionFor(deployer)).denial, "but never a rollout's pod, which has no controller");

  const relabelled = (from, to) =>
    keysNeedingDeleteRight(
      admissionFor(rawPod({ labels: { scratch: to } }), { old: rawPod({ labels: { scratch: from } }) }),
    );
  t.same([relabelled('run', 'false'), relabelled('false', 'run')], [[], [LABELS.scratch]]);
});

t.test('a ttl that has passed is denied only where it would delete', async (t) => {
  const denial = (settings, options) =>
    judgeEnds(admissionFor(rawPod({ settings }), { now: at(90), ...options }), factsAt(90)).denial?.message;
  const passed = { ttl: '2020-01-01' };
  t.match(denial({ ttl: '1m' }, { old: rawPod() }), /already passed .*counted from the object's creation/);
  t.match(denial(passed), /already passed/, 'on a new object too');
  t.equal(
    denial({ ttl: '1s' }, { now: at(1.2) }),
    undefined,
    'but no duration there: its creation time is rounded down',
  );
  t.equal(denial({ ...passed, 'keep-until': 'forever' }), undefined);
  t.equal(denial({ ...passed, ignore: 'true' }), undefined);
  t.equal(denial(passed, { defaults: { 'keep-until': '2031-01-01' } }), undefined);
  t.match(denial({ ...passed, 'keep-until': '2021-01-01' }), /already passed/, 'a keep-until that has run out');
  t.match(denial({ ...passed, ignore: 'true' }, { defaults: { ceilings: 'ignore=false' } }), /already passed/);
});
