import t from 'tap';
import { storedProblems } from '#dist/src/validation/stored.js';
import { factsAt, rawPod, scopeFor, under } from '../../support/policy-cases.js';

t.test('a stored bad value is reported where it is set or in force', async (t) => {
  const problemsOf = (options, above) => storedProblems(scopeFor(rawPod(options), above), factsAt());
  const defaults = { 'pending-timeout': 'soon' };
  t.match(problemsOf({}, { defaults }), [/pending-timeout on namespace\/team: "soon" is not valid/]);
  t.same(problemsOf({ status: { phase: 'Running' } }, { defaults }), []);
  t.same(problemsOf({ settings: { 'pending-timeout': '1h' } }, { defaults }), []);
  t.same(problemsOf({}, { defaults, mode: 'off' }), []);
  const lifetimes = { 'scratch-ttl': 'soon', 'default-ttl': '3', 'job-ttl': 'later' };
  t.match(problemsOf({ labels: { scratch: 'run' } }, { defaults: lifetimes }), {
    length: 2,
    0: /scratch-ttl/,
    1: /default-ttl/,
  });
  t.same(problemsOf(under('Job'), { defaults: lifetimes }), []);
});
