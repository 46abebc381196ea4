import t from 'tap';
import { PLANNERS } from '#dist/src/features/planners.js';
import { annotationsFor, upgradeTimeOn } from '#dist/src/kube/lease.js';
import { at, factsAt, reference, scoped, time, tracked } from '../../support/policy-cases.js';

const [UPGRADE, DAY] = [1000, 86_400];

t.test('a value that was stored while it did nothing', async (t) => {
  const written = (second) => ({ managedFields: [{ manager: 'kubectl', time: time(second) }] });
  const ended = { status: { phase: 'Succeeded' } };
  const done = { status: { conditions: [{ type: 'Complete', status: 'True', lastTransitionTime: time(1) }] } };
  const owned = { ownerReferences: [reference('Pod', 'driver')] };
  const endOf = (kind, options, { promised, ...above } = {}) => {
    const facts = factsAt(UPGRADE + 5, { seen: 1, upgradedAt: at(UPGRADE), promised });
    const scope = scoped(tracked(kind, 'app', options), above);
    return (Math.min(...PLANNERS.flatMap((planner) => planner(scope, facts).map((plan) => plan.at))) - at(0)) / 1000;
  };
  const hasNotice = (...given) => endOf(...given) >= UPGRADE + DAY && endOf(...given) <= UPGRADE + DAY + 5;
  const jobTtl = { 'job-ttl': '1s' };

  t.ok(hasNotice('Job', { ...done, settings: jobTtl }), 'gets a whole notice');
  t.ok(hasNotice('Job', { ...done, ...written(UPGRADE + 1) }, { settings: jobTtl }), 'on a Namespace too');
  t.ok(hasNotice('Job', { settings: { ttl: '2030-01-01T010000Z' } }), 'also if its end is still to come');
  t.ok(hasNotice('Pod', { ...ended, ...owned, settings: { 'finished-ttl': '1s', 'finished-owners': 'Pod' } }));
  const rewritten = { ...done, ...written(UPGRADE + 1), settings: jobTtl };
  t.ok(hasNotice('Job', rewritten, { promised: { expires: at(UPGRADE + DAY) } }), 'which no later write takes back');

  t.equal(endOf('Job', rewritten), 2, 'but not one that is set after the upgrade');
  t.equal(endOf('Job', done, { flags: jobTtl }), 2, 'or by a flag');
  t.equal(endOf('Pod', { ...ended, settings: { 'finished-ttl': '1s' } }), 2, 'or one that worked before');
  t.equal(endOf('Pod', { settings: { ttl: time(60) } }), 60);
});

t.test('the time of the upgrade', async (t) => {
  const lease = (bulletin, renewTime) => ({
    metadata: { annotations: annotationsFor({}, bulletin, 'ours') },
    spec: { renewTime },
  });
  t.equal(upgradeTimeOn(undefined, 9), undefined, 'is none in a new installation');
  t.equal(upgradeTimeOn(lease({}, 'ours'), 9), undefined, 'or after a restart of one');
  t.equal(upgradeTimeOn({ spec: { renewTime: 'theirs' } }, 9), 9, 'is when the first release led last');
  t.equal(upgradeTimeOn(lease({ upgradedAt: 5 }, 'ours'), 9), 5, 'is handed on');
  t.equal(upgradeTimeOn(lease({ upgradedAt: 5 }, 'theirs'), 9), 9, 'and begins again after a rollback');
});
