import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { reachable } from '#dist/src/base/graph.js';
import { affectedBy } from '#dist/src/features/affected.js';
import { judgeUpdateOfDying } from '#dist/src/features/teardown/admission.js';
import { finalizerEdit } from '#dist/src/features/teardown/finalizers.js';
import { describeWait } from '#dist/src/features/teardown/messages.js';
import {
  createsEndAt,
  giveUpTime,
  teardownStepOf,
  dependentsOf,
  treeOf,
} from '#dist/src/features/teardown/teardown.js';
import { applyEdit } from '#dist/src/model/metadata-edit.js';
import { FINALIZER, FOREGROUND, ORPHAN } from '#dist/src/model/names.js';
import { ObjectIndex } from '#dist/src/model/object-index.js';
import { propagationFor } from '#dist/src/model/objects.js';
import { scopeOf } from '#dist/src/model/scope.js';
import { reference, scoped, time, tracked } from '../../support/policy-cases.js';

const DELETED_AT = time(0);
const dying = (kind, finalizers, more) => tracked(kind, 'web', { deletionTimestamp: DELETED_AT, finalizers, ...more });
const liveDeployment = tracked('Deployment', 'web', { finalizers: [FINALIZER] });
const dueDeployment = dying('Deployment', [FINALIZER]);
const under = (owner, object) => scoped(object, { above: [owner] });
const linked = (at, above) =>
  tracked('StatefulSet', `${at}`, {
    uid: `${at}-uid`,
    ownerReferences: above.map((each) => reference('StatefulSet', `${each}`)),
  });
const table = (name, cases, check) =>
  t.test(name, async (t) => {
    for (const [sentence, row] of Object.entries(cases)) check(t, ...row, sentence);
  });

const ourJob = { finalizers: [FINALIZER, FOREGROUND], settings: { cascade: 'true' } };
table(
  'the finalizers of a live parent',
  {
    'a Deployment gets ours': [scoped(tracked('Deployment', 'web')), [FINALIZER]],
    "others' stay in front": [scoped(tracked('Deployment', 'web', { finalizers: ['a/b'] })), ['a/b', FINALIZER]],
    'a Job gets the cascade too': [scoped(tracked('Job', 'web')), [FINALIZER, FOREGROUND]],
    'a preset orphan gets no cascade': [scoped(tracked('Job', 'web', { finalizers: [ORPHAN] })), [ORPHAN, FINALIZER]],
    'an orphan added later displaces our cascade, which may not stand beside it': [
      scoped(tracked('Job', 'web', { ...ourJob, finalizers: [FINALIZER, FOREGROUND, ORPHAN] })),
      [FINALIZER, ORPHAN],
    ],
    'audit mode takes ours off': [scoped(tracked('Job', 'web', ourJob), { mode: 'audit' }), []],
    "a user's own foregroundDeletion stays": [
      scoped(tracked('Job', 'web', { finalizers: [FOREGROUND, FINALIZER] }), { mode: 'off' }),
      [FOREGROUND],
    ],
    'a ReplicaSet that a live Deployment adopts loses ours': [
      under(liveDeployment, tracked('ReplicaSet', 'web-1', { owner: liveDeployment, finalizers: [FINALIZER] })),
      [],
    ],
    'one that is being torn down keeps it': [
      under(dueDeployment, tracked('ReplicaSet', 'web-1', { owner: dueDeployment, finalizers: [FINALIZER] })),
      [FINALIZER],
    ],
  },
  (t, scope, finalizers, sentence) =>
    t.same(applyEdit(scope.object, finalizerEdit(scope) ?? {}).finalizers, finalizers, sentence),
);

table(
  'what to do about a parent',
  {
    'a live one is left alone': [scoped(liveDeployment), 'none'],
    'one with only our finalizer is torn down': [scoped(dueDeployment), 'tear-down'],
    'foregroundDeletion does not delay that': [scoped(dying('Job', [FINALIZER, FOREGROUND])), 'tear-down'],
    "another tool's finalizer does": [scoped(dying('Job', [FINALIZER, 'a/b'])), 'await-finalizers'],
    'an orphaning delete is let go at once': [scoped(dying('Job', [FINALIZER, 'a/b', ORPHAN])), 'let-go'],
    'so is a parent outside enforce mode': [scoped(dueDeployment, { mode: 'audit' }), 'let-go'],
    'so is an ignored one': [scoped(dueDeployment, { settings: { ignore: 'true' } }), 'let-go'],
    'so is one whose teardown is off': [scoped(dueDeployment, { settings: { teardown: 'off' } }), 'let-go'],
    "so is a live Deployment's ReplicaSet": [
      under(liveDeployment, dying('ReplicaSet', [FINALIZER], { owner: liveDeployment })),
      'let-go',
    ],
    'but not that of a Deployment whose delete was changed to an orphaning one': [
      under(dying('Deployment', [FINALIZER, ORPHAN]), dying('ReplicaSet', [FINALIZER], { owner: dueDeployment })),
      'tear-down',
    ],
    'an unstamped one is not ours': [scoped(dying('Deployment', [FOREGROUND])), 'none'],
    'unless its owner is in our teardown': [
      under(dueDeployment, dying('ReplicaSet', [FOREGROUND], { owner: dueDeployment })),
      'tear-down',
    ],
  },
  (t, scope, step, sentence) => t.equal(teardownStepOf(scope).step, step, sentence),
);

table(
  'how a child is deleted',
  {
    'in the background when we hold it': [[FINALIZER, FOREGROUND], 'Background'],
    'in the foreground when nothing does': [[], 'Foreground'],
    "in the background when another tool's finalizer has to finish first": [['a/b'], 'Background'],
    'orphaning when it asks for that': [[ORPHAN, FINALIZER], 'Orphan'],
  },
  (t, finalizers, policy, sentence) => t.equal(propagationFor(tracked('Job', 'web', { finalizers })), policy, sentence),
);

const seen = { generation: 2, status: { observedGeneration: 2 } };
const times = { dueSince: 100_000, childLostAt: 0, settleMs: 3000 };
table(
  'how long after it is due a parent may still get new pods',
  {
    'not at all once its controller has seen the deletion': [dying('StatefulSet', [], seen), times, 0],
    'for 35 s while that controller is silent': [dying('StatefulSet', [], { ...seen, generation: 3 }), times, 35_000],
    'not at all for a finished Job': [
      dying('Job', [], { status: { conditions: [{ type: 'Failed', status: 'True' }] } }),
      times,
      0,
    ],
    'for the settling time for an unfinished one': [dying('Job', []), times, 3000],
    'likewise for a DaemonSet': [dying('DaemonSet', [], seen), times, 3000],
    "likewise for a DeploymentConfig's rollout": [
      dying('ReplicationController', [], { ...seen, owner: tracked('DeploymentConfig', 'web') }),
      times,
      3000,
    ],
    'for the settling time after a child vanished unchecked': [
      dying('Deployment', [], seen),
      { ...times, childLostAt: 101_000 },
      4000,
    ],
  },
  (t, parent, given, wait, sentence) =>
    t.equal(Math.max(0, createsEndAt(parent, given) - given.dueSince), wait, sentence),
);

t.test('a tree times out as one', async (t) => {
  const top = dying('Deployment', [FINALIZER], { settings: { 'teardown-timeout': '1m' } });
  const child = dying('ReplicaSet', [FINALIZER], { owner: top, deletionTimestamp: '2030-01-01T00:00:30Z' });
  t.equal(giveUpTime(under(top, child)), Date.parse('2030-01-01T00:01:01Z'));
  t.equal(giveUpTime(scoped(dueDeployment, { settings: { 'teardown-timeout': 'soon' } })), Infinity);
});

t.test("a Deployment waits for pods whose ReplicaSet has vanished, but not for another's", async (t) => {
  const podOf = (name, hash) =>
    tracked('Pod', `${name}-${hash}-a`, {
      owner: tracked('ReplicaSet', `${name}-${hash}`),
      labels: { 'pod-template-hash': hash },
    });
  const orphanedSet = tracked('ReplicaSet', 'web-2');
  const index = new ObjectIndex([podOf('web', '1'), podOf('web', '2'), podOf('web-api', '1'), orphanedSet]);
  t.same(
    dependentsOf(scoped(dueDeployment), index).map(({ dependent }) => dependent.name),
    ['web-1-a'],
  );
});

t.test('parents that own each other do not wait for each other', async (t) => {
  const job = dying('Job', [FINALIZER], { owner: dueDeployment });
  const deployment = dying('Deployment', [FINALIZER], { owner: job });
  t.same(dependentsOf(under(job, deployment), new ObjectIndex([job, deployment])), []);
});

t.test('in any graph of owners, a parent waits for exactly the dependents that do not own it', async (t) => {
  const owners = fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 3 }), { minLength: 8, maxLength: 8 });
  const property = fc.property(fc.array(owners, { minLength: 1, maxLength: 3 }), (versions) => {
    const index = new ObjectIndex();
    return versions.every((graph) => {
      const parents = graph.map((above, at) => linked(at, above));
      for (const parent of parents) index.put(parent);
      const isAbove = (high, low) => reachable(graph[low], (at) => graph[at], 8).includes(high);
      return parents.every((object, at) => {
        const expected = parents.filter((_, low) => graph[low].includes(at) && !isAbove(low, at));
        return isDeepStrictEqual(
          new Set(dependentsOf({ object }, index).map(({ dependent }) => dependent)),
          new Set(expected),
        );
      });
    });
  });
  t.doesNotThrow(() => fc.assert(property, { numRuns: 500 }));
});

t.test('the work for a chain of owners grows with its length, and no faster', async (t) => {
  const stepsFor = (length) => {
    let steps = 0;
    const chain = Array.from({ length }, (_, at) => linked(at, at > 0 ? [at - 1] : []));
    const index = new ObjectIndex(chain);
    for (const method of ['get', 'dependentsOf']) {
      const look = index[method].bind(index);
      index[method] = (uid) => (steps++, look(uid));
    }
    for (const object of chain) {
      const scopeIn = (each) => scopeOf(each, index, undefined, { namespace: 'kube-tether', flags: {} });
      affectedBy(undefined, object, index).forEach(scopeIn);
      treeOf(scopeIn(object), index);
    }
    return steps;
  };
  t.ok(stepsFor(600) < 2.2 * stepsFor(300));
});

t.test('a parent that becomes due has its children and terminating pods planned again, and no live pod', async (t) => {
  const child = tracked('ReplicaSet', 'child', {
    uid: 'child-uid',
    ownerReferences: [reference('Deployment', 'web', { uid: dueDeployment.uid })],
  });
  const podOf = (name, more) => tracked('Pod', name, { ownerReferences: [reference('ReplicaSet', 'child')], ...more });
  const index = new ObjectIndex([
    dueDeployment,
    child,
    podOf('live'),
    podOf('going', { deletionTimestamp: DELETED_AT }),
  ]);
  const affected = (before) => affectedBy(before, dueDeployment, index).map(({ name }) => name);
  t.same(affected(liveDeployment), ['web', 'child', 'going']);
  t.same(affected({ ...liveDeployment, labels: { changed: 'too' } }), ['web', 'child', 'live', 'going']);
});

t.test('the Event names first the pod that will not go by itself', async (t) => {
  const node = (name, status) =>
    tracked('Node', name, { namespace: undefined, status: { conditions: [{ type: 'Ready', status }] } });
  const podOn = (name, nodeName) => tracked('Pod', name, { deletionTimestamp: DELETED_AT, spec: { nodeName } });
  const pods = [...['a', 'b', 'c'].map((name) => podOn(name, 'well')), podOn('z', 'silent')];
  const message = describeWait(
    dueDeployment,
    pods,
    new ObjectIndex([node('well', 'True'), node('silent', 'Unknown')]),
    0,
  );
  t.match(
    message,
    /^Waiting for 4 pods: pod\/z is on node silent, whose kubelet is silent.*pod\/a is in its grace period.*and 1 more\./,
  );
});

const stored = { metadata: { finalizers: [FINALIZER], labels: { app: 'web' } }, spec: { replicas: 1 } };
const withMetadata = (metadata) => ({ raw: { ...stored, metadata: { ...stored.metadata, ...metadata } } });
table(
  'an update of a due parent',
  {
    'is denied though it changes nothing': [{}, true],
    'is denied if it changes the spec': [{ raw: { ...stored, spec: { replicas: 2 } } }, true],
    'passes if it only takes finalizers off': [withMetadata({ finalizers: undefined }), false],
    'passes if it only sets our keys': [
      withMetadata({ annotations: { 'kube-tether.io/teardown-timeout': '1s' } }),
      false,
    ],
    'is denied if it sets our keys among others': [
      withMetadata({ annotations: { 'kube-tether.io/ttl': '1h', other: '' } }),
      true,
    ],
    "passes if it is a controller's child": [
      { old: dying('ReplicaSet', [FINALIZER], { owner: dueDeployment }) },
      false,
    ],
    'is denied from an account of kube-system': [{ user: { username: 'system:serviceaccount:kube-system:x' } }, true],
    'passes from us': [{ fieldManager: 'kube-tether' }, false],
    'passes as a dry run': [{ dryRun: true }, false],
  },
  (t, change, denied, sentence) => {
    const admission = { old: dueDeployment, raw: stored, rawOld: stored, user: { username: 'someone' }, ...change };
    t.equal(judgeUpdateOfDying(admission, () => 1).denial !== undefined, denied, sentence);
  },
);
