import { readFileSync } from 'node:fs';
import t from 'tap';
import { outstanding, violations } from '../soak/oracle.js';
import { MODE, newRecord } from '../soak/record.js';
import { at, ours, time } from '../support/policy-cases.js';

const state = (more) => ({
  version: 1,
  seenAt: at(-60),
  createdAt: at(-60),
  labels: {},
  annotations: {},
  owners: [],
  finalizers: ['kube-tether.io/teardown'],
  ...more,
});

/** A run in which an ownerless ReplicaSet is past its `ttl`, and the service has `deleted` it or not. */
function recordOf(annotations, deleted) {
  const live = state({ kind: 'ReplicaSet', annotations: { ...ours({ ttl: time(0) }), ...annotations } });
  const states = deleted ? [live, { ...live, version: 2, terminating: true }] : [live];
  const lives = new Map([
    ['team', { kind: 'Namespace', states: [state({ kind: 'Namespace', labels: { [MODE]: 'enforce' } })] }],
    ['web', { kind: 'ReplicaSet', name: 'web', uid: 'web', states }],
  ]);
  return {
    ...newRecord('team', lives),
    writes: deleted ? [{ action: 'delete', uid: 'web', at: at(60), since: at(55) }] : [],
  };
}

t.test("a ReplicaSet's own ttl has to be honoured", async (t) => {
  t.same(outstanding(recordOf({}, false), at(60)), ['stuck: ReplicaSet/web outlives its ttl']);
  t.same(violations(recordOf({}, true)), []);
});

t.test("the copy of a Deployment's ttl on an orphaned ReplicaSet must not be", async (t) => {
  const copied = { 'deployment.kubernetes.io/revision': '1' };
  t.same(outstanding(recordOf(copied, false), at(60)), []);
  t.same(violations(recordOf(copied, true)), ['no right: to delete ReplicaSet/web at 2']);
});

// Seeds 2507 and 10172788 of the soak.
t.test('a pod may outlive only a parent whose finalizer was overlooked, or taken off by a user', async (t) => {
  function violationsWhen({ terminating = true, freed = [] }) {
    const record = { ...recordOf({ 'kube-tether.io/ttl': 'never' }, false), freed: new Set(freed) };
    const parent = record.lives.get('web');
    parent.states.push({ ...parent.states[0], version: 3, terminating });
    parent.goneAt = 3;
    const states = [state({ kind: 'Pod', version: 2, owners: ['web'], finalizers: [] })];
    record.lives.set('pod', { kind: 'Pod', name: 'web-a', uid: 'pod', states });
    return violations(record);
  }
  t.same(violationsWhen({}), ['order: Pod/web-a outlived ReplicaSet/web, which went at 3']);
  t.same(violationsWhen({ terminating: false }), []);
  t.same(violationsWhen({ freed: ['web'] }), []);
});

t.test('the oracle imports nothing but its own files', async (t) => {
  const files = new Set(['./oracle.js']);
  for (const file of files) {
    const source = readFileSync(new URL(`../soak/${file}`, import.meta.url), 'utf8');
    for (const [, imported] of source.matchAll(/from '(.*)';/g))
      if (t.match(imported, /^\.\/[\w-]+\.js$/, `${file} imports ${imported}`)) files.add(imported);
  }
});
