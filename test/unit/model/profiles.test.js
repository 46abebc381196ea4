import t from 'tap';
import { placeOf } from '#dist/src/model/plan-text.js';
import { readProfiles } from '#dist/src/model/profile-values.js';
import { describeVoidIn, profilesMatching } from '#dist/src/model/profiles.js';
import { resolve, scopeOf } from '#dist/src/model/scope.js';
import { ours, tracked } from '../../support/policy-cases.js';

function resolved(key, { own, annotations, profile, flags = {}, label = 'p' }) {
  const namespace = tracked('Namespace', 'team', {
    labels: ours({ mode: 'enforce', profile: label }),
    settings: annotations,
  });
  const profiles = readProfiles({ p: { settings: profile } }, 'test');
  return resolve(scopeOf(tracked('Job', 'work', { settings: own }), new Map(), namespace, { flags, profiles }), key);
}

function shown(key, levels) {
  const { text, source, cappedBy } = resolved(key, levels);
  return [text, placeOf(source, key), cappedBy && placeOf(cappedBy, 'ceilings')].filter(Boolean).join(' ');
}

t.test("a profile lies below a Namespace's annotations and above the flags", async (t) => {
  const [own, annotations, profile, flags] = ['1h', '2h', '3h', '4h'].map((text) => ({ 'job-ttl': text }));
  t.equal(shown('job-ttl', { own, annotations, profile, flags }), '1h job/work');
  t.equal(shown('job-ttl', { annotations, profile, flags }), '2h namespace/team');
  t.equal(shown('job-ttl', { profile, flags }), '3h profile/p');
  t.equal(shown('job-ttl', { flags }), '4h flag');
  const levels = [{ annotations }, { profile }, { flags }].map((each) => resolved('job-ttl', each).level);
  t.ok(levels[0] < levels[1] && levels[1] < levels[2], 'and is a level of its own');
});

t.test("its ttl is the Namespace's, and no default for what is in it", async (t) => {
  t.equal(resolved('ttl', { profile: { ttl: '1h' } }).text, undefined);
});

t.test('ceilings', async (t) => {
  const [never, ceilings] = [{ 'job-ttl': 'never' }, 'job-ttl=7d'];
  const profile = { 'job-ttl': '1d' };
  t.equal(shown('job-ttl', { own: never, profile: { ...profile, ceilings } }), '7d job/work profile/p');
  t.equal(shown('job-ttl', { profile: { 'job-ttl': '30d' }, flags: { ceilings } }), '7d profile/p flag');
  t.equal(shown('job-ttl', { annotations: never, profile, flags: { ceilings } }), '7d namespace/team flag');
  t.equal(shown('job-ttl', { profile: never, flags: { ceilings } }), 'never profile/p', 'they create no end');
  const lifted = { own: never, annotations: { ceilings: 'none' }, profile: { ...profile, ceilings } };
  t.equal(shown('job-ttl', lifted), 'never job/work', "the Namespace's replace the profile's");
  const ignoring = { annotations: { ignore: 'true' }, profile: { ceilings: 'ignore=false' } };
  t.equal(shown('ignore', ignoring), 'false namespace/team profile/p');
});

t.test('without its profile, a namespace fails no pod unless an annotation says so', async (t) => {
  const flags = { 'pending-action': 'fail' };
  t.equal(shown('pending-action', { label: 'removed', flags }), 'report default');
  t.equal(shown('pending-action', { label: 'removed', annotations: flags }), 'fail namespace/team');
});

t.test('a default-ttl for an unknown kind is told of', async (t) => {
  const profiles = readProfiles({ a: { settings: { 'default-ttl': 'deploymnets=1d, jobs=1d' } }, b: {} }, 'test');
  t.match(describeVoidIn(profiles), { length: 1, 0: 'the default-ttl of the profile a covers no "deploymnets",' });
});

t.test('a pattern matches the whole name', async (t) => {
  for (const [pattern, fits, others] of [
    ['pr-*', ['pr-7', 'pr-a-b'], ['pr', 'xpr-7', 'prod']],
    ['ci', ['ci'], ['ci-1', 'aci']],
    ['*-dev', ['a-dev'], ['a-dev-2']],
    ['a*a', ['aa', 'aba'], ['a']],
    ['a*b*b', ['abb', 'a-b-b'], ['ab', 'bab']],
  ]) {
    const profiles = readProfiles({ p: { names: [pattern], mode: 'audit' } }, 'test');
    t.same(
      [...fits, ...others].filter((name) => profilesMatching(name, profiles).length > 0),
      fits,
      pattern,
    );
  }
});
