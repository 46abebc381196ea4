import { readFileSync } from 'node:fs';
import t from 'tap';
import { resolve } from '#dist/src/model/scope.js';
import { SETTING_KEYS, SETTINGS } from '#dist/src/model/settings.js';
import { settingsTable, SETTINGS_DOC } from '../../../scripts/settings-table.js';
import { scoped, tracked } from '../../support/policy-cases.js';

const timeout = (text) => (text ? { 'pending-timeout': text } : {});

function resolved({ pod, replicaSet, deployment, namespace, flag }) {
  const top = tracked('Deployment', 'web', { settings: timeout(deployment) });
  const middle = tracked('ReplicaSet', 'web-1', { owner: top, settings: timeout(replicaSet) });
  const object = tracked('Pod', 'web-1-a', { owner: middle, settings: timeout(pod) });
  return resolve(
    scoped(object, { above: [top, middle], settings: timeout(namespace), flags: timeout(flag) }),
    'pending-timeout',
  );
}

const CASES = {
  'the default applies where nothing is set': [{}, { text: '1h', source: 'default' }],
  'a flag beats the default': [{ flag: '2m' }, { text: '2m', source: 'flag' }],
  'the namespace beats a flag': [
    { namespace: '3m', flag: '2m' },
    { text: '3m', source: { kind: 'Namespace' } },
  ],
  'an owner beats the namespace': [
    { deployment: '4m', namespace: '3m' },
    { text: '4m', source: { kind: 'Deployment' } },
  ],
  'the object beats its owners': [
    { pod: '5m', deployment: '4m' },
    { value: 300_000, source: { kind: 'Pod' } },
  ],
  "the copy on a Deployment's ReplicaSet is never read": [{ replicaSet: '1s' }, { text: '1h' }],
};
for (const [name, [levels, expected]] of Object.entries(CASES))
  t.test(name, async (t) => t.has(resolved(levels), expected));

t.test('a bad stored value turns the setting off, and does not fall through to the next level', async (t) => {
  const { value, problem } = resolved({ deployment: '5M', namespace: '3m' });
  t.equal(value, undefined);
  t.match(problem, /^kube-tether.io\/pending-timeout on deployment\/web: "5M" is not valid: .* Use a duration/);
});

t.test('the copy on an orphaned ReplicaSet is not read either', async (t) => {
  const annotations = { 'deployment.kubernetes.io/revision': '1' };
  t.equal(
    resolve(scoped(tracked('ReplicaSet', 'web-1', { annotations, settings: { ttl: '1s' } })), 'ttl').value,
    undefined,
  );
  t.same(resolve(scoped(tracked('ReplicaSet', 'bare', { settings: { ttl: '1s' } })), 'ttl').value, { after: 1000 });
});

t.test('ttl and owner are not inherited', async (t) => {
  const job = tracked('Job', 'batch', { settings: { ttl: '1s' } });
  t.equal(
    resolve(scoped(tracked('Pod', 'a', { owner: job }), { above: [job], settings: { ttl: '1s' } }), 'ttl').text,
    undefined,
  );
});

t.test("every key that takes off or on takes YAML's reading of it", async (t) => {
  for (const [word, read, keys] of [
    ['off', 'False', ['teardown', 'auto-owner', 'brake', 'sleep']],
    ['on', 'true', ['teardown']],
  ]) {
    const taking = (text) => SETTING_KEYS.filter((key) => SETTINGS[key].parse(text).value !== undefined);
    t.same(
      taking(word),
      [...keys, 'finished-owners', 'contact'].toSorted((a, b) => SETTING_KEYS.indexOf(a) - SETTING_KEYS.indexOf(b)),
    );
    for (const key of keys) t.same(SETTINGS[key].parse(read), SETTINGS[key].parse(word), `${key}: ${read}`);
  }
  t.ok(SETTINGS['auto-owner'].parse('true').problem, 'true could be run or all');
});

t.test('docs/settings.md holds the table that the code gives (npm run docs:settings)', async (t) => {
  t.match(readFileSync(SETTINGS_DOC, 'utf8'), await settingsTable());
});
