import t from 'tap';
import { requestsOf } from '#dist/src/model/ended-by.js';
import { resolve } from '#dist/src/model/scope.js';
import { SETTINGS } from '#dist/src/model/settings.js';
import { scoped, time, tracked } from '../../support/policy-cases.js';

const parseCeilings = SETTINGS.ceilings.parse;

t.test('ceilings as people type them', async (t) => {
  for (const text of [
    'ttl=90m, ignore=false',
    ' TTL = 1h 30m\r\nkube-tether.io/ignore=False,\n',
    'ttl=1h, 30m ignore=false',
  ]) {
    t.same(parseCeilings(text).value, { ttl: 5_400_000, ignore: 0 }, JSON.stringify(text));
  }
  for (const [text, problem] of [
    ['', 'it is empty'],
    ['ttl: 7d', 'is not of the form KEY=VALUE'],
    ['ttl=7', 'in "ttl=7", the number 7 has no unit'],
    ['ttl=1d, scrach-ttl=8h', 'in "scrach-ttl=8h", the key is not known (did you mean scratch-ttl?)'],
    ['colour=8h', 'the key is not pending-timeout, '],
    ['ttl=1d, ttl=2d', 'it has ttl twice'],
    ['ignore=true', 'ignore takes only false'],
    ['ttl=1d,'.repeat(200), 'longer than 1000'],
  ]) {
    t.match(parseCeilings(text).problem, problem);
  }
});

t.test('a ceiling shortens, and never creates', async (t) => {
  const under = (key, own, settings, flags) =>
    resolve(scoped(tracked('Pod', 'a', { settings: own }), { settings, flags }), key).text;
  const ceilings = 'scratch-ttl=8h, finished-ttl=1h, ttl=7d, ignore=false';
  for (const [name, key, own, settings, flags, expected] of [
    ['a lower value stands', 'scratch-ttl', '1h', { ceilings }, {}, '1h'],
    ['a higher one is capped', 'scratch-ttl', '9h', { ceilings }, {}, '8h'],
    ['so is the default', 'scratch-ttl', undefined, { ceilings }, {}, '8h'],
    ['never, over a finite default', 'scratch-ttl', 'never', { ceilings }, {}, '8h'],
    ['never, over never', 'finished-ttl', 'never', { ceilings }, {}, 'never'],
    ["never, over the namespace's value", 'finished-ttl', 'never', { ceilings, 'finished-ttl': '5m' }, {}, '1h'],
    ['the lowest wins', 'scratch-ttl', '9h', { ceilings }, { ceilings: 'scratch-ttl=2h' }, '2h'],
    [
      "a namespace cannot lift the flag's",
      'scratch-ttl',
      undefined,
      { ceilings: 'none', 'scratch-ttl': 'never' },
      { ceilings },
      '8h',
    ],
    ['what cannot be read stays so', 'scratch-ttl', 'soon', { ceilings }, {}, 'soon'],
    ['a time counts from creation', 'ttl', time(8 * 86_400), { ceilings }, {}, '7d'],
    ['no ttl gets none', 'ttl', undefined, { ceilings }, {}, undefined],
    ['ignore is set aside', 'ignore', 'true', { ceilings }, {}, 'false'],
    ["but not the namespace's own", 'ignore', 'true', { ceilings, ignore: 'true' }, {}, 'true'],
  ]) {
    t.equal(under(key, own && { [key]: own }, settings, flags), expected, name);
  }
});

t.test('what a pod requests', async (t) => {
  const container = (cpu, memory, more) => ({ name: 'c', resources: { requests: { cpu, memory } }, ...more });
  const of = (spec, phase = 'Running') => requestsOf([tracked('Pod', 'a', { spec, status: { phase } })]);
  const containers = [container('250m', '64Mi'), container('1', '1Gi')];
  t.same(of({ containers }), { cpu: 1.25, memory: 1088 * 2 ** 20 });
  t.same(of({ containers, initContainers: [container('2', '1Mi')] }), { cpu: 2, memory: 1088 * 2 ** 20 });
  t.equal(of({ containers, initContainers: [container('2', '1Mi', { restartPolicy: 'Always' })] }).cpu, 3.25);
  t.same(of({ containers }, 'Succeeded'), { cpu: 0, memory: 0 });
});
