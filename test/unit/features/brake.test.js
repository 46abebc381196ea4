import t from 'tap';
import { approvalsIn, hasLapsed, storedApproval } from '#dist/src/features/brake/approvals.js';
import { Brake, limitOf } from '#dist/src/features/brake/brake.js';
import { pauseOver, pausesIn, storedPause } from '#dist/src/features/brake/pause.js';
import { ObjectIndex } from '#dist/src/model/object-index.js';
import { at, tracked } from '../../support/policy-cases.js';

const DELETE = { action: 'delete', reason: 'TtlExpired', at: at(0) };
const BROUGHT_FORWARD = { ...DELETE, terms: {}, brakeableUntil: Infinity };

const namespace = (name, brake) => tracked('Namespace', name, { namespace: '', settings: brake && { brake } });
const podsIn = (namespace, amount, status) =>
  Array.from({ length: amount }, (_, index) =>
    tracked('Pod', `${namespace}-${status?.phase}-${index}`, { namespace, status }),
  );

/** Gives why an object is held, when the ends of `counted` have been brought forward. */
function braking(counted, others, { flags = {}, cluster = 250, plan = BROUGHT_FORWARD } = {}) {
  const index = new ObjectIndex([...counted, ...others]);
  const brake = new Brake({ index, installation: { flags } }, cluster);
  for (const object of counted) brake.count(object, [plan]);
  return (object) =>
    brake.excessOver({ object, namespace: index.find('Namespace', '', object.namespace || object.name) });
}

t.test("the limit is the namespace's, or the flag's", async (t) => {
  const limit = (brake, flags = {}) => limitOf(namespace('team', brake), { flags });
  t.same([limit(), limit(' 7 ', { brake: '3' }), limit(undefined, { brake: '3' }), limit('few')], [25, 7, 3, 0]);
  t.equal(limit('off'), Infinity);
});

t.test('a namespace is held while it has more than its brake', async (t) => {
  const [pods, team] = [podsIn('team', 4), namespace('team', '3')];
  t.match(braking(pods, [team])(pods[0]), '4 live objects in team, and the brake is 3');
  t.equal(braking(pods.slice(1), [team, pods[0]])(pods[1]), undefined);
  for (const action of ['delete', 'fail', 'force-delete', 'report'])
    t.equal(braking(pods, [team], { plan: { ...DELETE, action } })(pods[0]), undefined, `no other ${action} counts`);
});

t.test('a Namespace counts as every live object in it, at least one', async (t) => {
  const inside = [...podsIn('team', 3), ...podsIn('team', 9, { phase: 'Failed' })];
  const held = (brake, others) => braking([namespace('team', brake)], others)(namespace('team', brake));
  t.match(held('2', inside), '3 live objects in team');
  t.equal(held('3', inside), undefined);
  t.match(held('0', []), '1 live object in team');
});

t.test('Namespaces also count together against the flag', async (t) => {
  const all = ['a', 'b', 'c'].map((name) => namespace(name, '9'));
  t.match(braking(all, [], { flags: { brake: '2' } })(all[0]), '3 Namespaces, and the brake is 2');
  t.equal(braking(all, [], { flags: { brake: '3' } })(all[0]), undefined);
});

t.test("a namespace adds at most its brake to the cluster's count", async (t) => {
  const [many, few] = [podsIn('a', 90), podsIn('b', 2)];
  const held = (cluster, brake) => braking([...many, ...few], [namespace('a', brake), namespace('b')], { cluster });
  t.equal(held(5, '3')(few[0]), undefined);
  t.match(held(4, '3')(few[0]), '5 live objects in the cluster, and the cluster brake is 4');
  t.equal(held(27, 'off')(few[0]), undefined, "and never more than the flag's");
});

t.test('an approval is for the very objects that were listed', async (t) => {
  const object = tracked('Pod', 'a');
  const one = storedApproval([{ object, plan: DELETE }], at(10));
  t.same([...approvalsIn({ one, two: '{"uids":3}', three: '?' })], [[object.uid, at(10)]]);
  t.same([hasLapsed(one, at(20)), hasLapsed(one, at(3610)), hasLapsed('?', at(0))], [false, true, true]);
});

t.test('a pause covers its namespace and that Namespace, until its end', async (t) => {
  const covers = (data, object = tracked('Pod', 'a')) => pauseOver(pausesIn(data), object, at(50)) !== undefined;
  const open = storedPause(at(0), Infinity);
  t.ok(covers({ cluster: open }) && covers({ 'namespace.team': open }));
  t.ok(covers({ 'namespace.team': open }, tracked('Namespace', 'team', { namespace: undefined })));
  t.notOk(covers({ 'namespace.other': open }) || covers({ cluster: storedPause(at(0), at(50)) }) || covers(undefined));
  for (const data of [{ 'namespace.other': 'yes' }, { other: open }, { 'namespace.other': '{"until":"later"}' }]) {
    t.ok(covers(data), `${JSON.stringify(data)} holds everything`);
  }
});
