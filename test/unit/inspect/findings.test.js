import t from 'tap';
import { formatAge, HOUR, MINUTE } from '#dist/src/base/duration.js';
import { findingsAmong, tracesOf } from '#dist/src/inspect/findings.js';
import { forecastOf } from '#dist/src/inspect/forecast.js';
import { diagnose } from '#dist/src/inspect/health.js';
import { FINALIZER, LABELS, MARKS } from '#dist/src/model/names.js';
import { ObjectIndex } from '#dist/src/model/object-index.js';
import { KEYS } from '#dist/src/model/settings.js';
import { trim } from '#dist/src/model/trim.js';

const NOW = Date.parse('2030-01-02T12:00:00Z');
const ago = (span) => new Date(NOW - span).toISOString();
const metadataOf = (name, more) => ({ namespace: 'shop', name, uid: name, creationTimestamp: ago(2 * HOUR), ...more });
const pod = (metadata, spec, status) => ({
  metadata: metadataOf('p', metadata),
  spec: { nodeName: 'node', containers: [{ name: 'main', stdin: true }], ...spec },
  status: { phase: 'Running', ...status },
});
const deployment = (metadata) =>
  trim('Deployment', { metadata: metadataOf('web', { finalizers: [FINALIZER], ...metadata }) });
const ownedBy = (apiVersion, kind, name) => ({
  ownerReferences: [{ apiVersion, kind, name, uid: name, controller: true }],
});
const writtenBy = (manager, field = 'f:spec') => ({ managedFields: [{ manager, fieldsV1: { [field]: {} } }] });
const [UNSCHEDULED, PENDING] = [{ nodeName: undefined }, { phase: 'Pending' }];
const OLD_RUN = { ...writtenBy('kubectl-run'), creationTimestamp: ago(25 * HOUR) };
const markedAt = (span) => ({ annotations: { [MARKS.lastProgress]: ago(span) } });
const anchoredAt = (span) => {
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { [`f:${MARKS.lastProgress}`]: {} } } };
  return { managedFields: [{ manager: 'kube-tether', time: ago(span), fieldsV1 }] };
};
const nodeDebugger = (name) => pod({ name, creationTimestamp: ago(25 * HOUR) }, { restartPolicy: 'Never' });

function snapshotOf(objects, { mode, unread = [], service = 'running' } = {}) {
  const conditions = [{ type: 'Ready', status: 'True' }];
  const around = [
    trim('Namespace', { metadata: { name: 'shop', uid: 'shop', labels: { [LABELS.mode]: mode } } }),
    trim('Node', { metadata: { name: 'node', uid: 'node' }, status: { conditions } }),
  ];
  const index = new ObjectIndex([...objects, ...around].filter(({ kind }) => !unread.includes(kind)));
  const installation = { namespace: 'kube-tether', flags: {} };
  return { index, installation, service, now: NOW, hasAll: (kind) => !unread.includes(kind) };
}

t.test('what scan says of a pod', async (t) => {
  const lost = ownedBy('apps/v1', 'ReplicaSet', 'lost');
  const cases = [
    ['a healthy bare pod is no leak', pod(), undefined],
    ['one on a missing node is a ghost', pod({}, { nodeName: 'gone' }), 'ghost'],
    ['unless nodes could not be read', pod({}, { nodeName: 'gone' }), undefined, { unread: ['Node'] }],
    ['or it has finished', pod({}, { nodeName: 'gone' }, { phase: 'Succeeded' }), undefined],
    ['one whose owner is missing is orphaned', pod(lost), 'orphaned'],
    ['unless that kind could not be read', pod(lost), undefined, { unread: ['ReplicaSet'] }],
    ["or is another project's", pod(ownedBy('apps.kruise.io/v1', 'StatefulSet', 'x')), undefined],
    ["an ownerless pod with a Job's label is orphaned", pod({ labels: { 'controller-uid': 'x' } }), 'orphaned'],
    ['one that a controller only annotated is not', pod(writtenBy('kube-controller-manager', 'f:metadata')), undefined],
    ['a run of two hours may still be in use', pod(writtenBy('kubectl-run')), undefined],
    ['one of over a day is abandoned', pod(OLD_RUN), 'abandoned'],
    ['unless it was used since', pod({ ...OLD_RUN, annotations: { [MARKS.lastUsed]: ago(HOUR) } }), undefined],
    ['or it had no stdin', pod(OLD_RUN, { containers: [{ name: 'main' }] }), undefined],
    [
      'or its label was taken off',
      pod({ ...OLD_RUN, annotations: { [MARKS.lastProgress]: ago(HOUR) } }),
      undefined,
      { mode: 'enforce' },
    ],
    ['a pod unscheduled for two hours is stuck', pod({}, UNSCHEDULED, PENDING), 'stuck'],
    ['a new one is not', pod({ creationTimestamp: ago(MINUTE) }, UNSCHEDULED, PENDING), undefined],
    ['nor a gated one', pod({}, { ...UNSCHEDULED, schedulingGates: [{ name: 'queue' }] }, PENDING), undefined],
    [
      'nor one that may wait longer',
      pod({ annotations: { [KEYS['pending-timeout']]: '3h' } }, UNSCHEDULED, PENDING),
      undefined,
    ],
    ['nor one that made progress', pod(markedAt(MINUTE), UNSCHEDULED, PENDING), undefined],
    [
      'but opting in is no progress',
      pod({ ...markedAt(MINUTE), ...anchoredAt(MINUTE) }, UNSCHEDULED, PENDING),
      'stuck',
    ],
    ['though what follows it is', pod({ ...markedAt(MINUTE), ...anchoredAt(HOUR) }, UNSCHEDULED, PENDING), undefined],
    ['a mark in the future hides nothing', pod(markedAt(-HOUR), UNSCHEDULED, PENDING), 'stuck'],
    ['nor does a deadline that its kubelet ignores', pod({}, { activeDeadlineSeconds: 1 }, PENDING), 'stuck'],
    ['an old node debugger is abandoned', nodeDebugger('node-debugger-node-x7k2p'), 'abandoned'],
    ['but not one named for another node', nodeDebugger('node-debugger-other-x7k2p'), undefined],
    ["nor somebody's own", nodeDebugger('node-debugger-node-agent'), undefined],
    ['a pod long past its grace period is stuck', pod({ deletionTimestamp: ago(HOUR) }), 'stuck'],
    ['one within it is not', pod({ deletionTimestamp: ago(-MINUTE) }), undefined],
  ];
  for (const [name, raw, leak, options] of cases) {
    const object = trim('Pod', raw);
    const found = findingsAmong(
      [object],
      snapshotOf([object], options),
      new Map([[object.uid, tracesOf(object, raw)]]),
    );
    t.equal(found.find((each) => each.leak !== 'finished')?.leak, leak, name);
  }
});

t.test('what scan says of a parent', async (t) => {
  const [live, dying] = [deployment(), deployment({ deletionTimestamp: ago(MINUTE) })];
  const child = trim('Pod', pod({ ...ownedBy('apps/v1', 'Deployment', 'web'), deletionTimestamp: ago(-MINUTE) }));
  const find = (parent, options) =>
    findingsAmong([parent], snapshotOf([parent, child], { mode: 'enforce', ...options }), new Map())[0];
  t.equal(find(live), undefined, 'our finalizer is no leak while the service runs');
  t.equal(find(live, { service: 'unknown' }), undefined, 'nor when that could not be read');
  t.match(find(live, { service: 'absent' }), {
    leak: 'finalizer',
    why: 'it cannot be deleted',
    command: ['tether', 'uninstall'],
  });
  t.match(find(dying), {
    leak: 'waiting',
    why: /^deleted 1m ago\. Waiting for 1 pod: pod\/p is in its grace period \S+ \S+$/,
  });
  t.match(find(dying, { unread: ['Node'] }).why, /pod\/p is terminating\.$/, 'an unread node is not called gone');
});

t.test('what explain foresees', async (t) => {
  const foresee = (object, options) => forecastOf(object, snapshotOf([object], { mode: 'enforce', ...options }));
  const expiring = deployment({ annotations: { [KEYS.ttl]: '5h' } });
  const scratch = trim('Pod', pod({ labels: { [LABELS.scratch]: 'run' } }));
  const dying = deployment({ deletionTimestamp: ago(MINUTE), annotations: { [KEYS['teardown-timeout']]: '5m' } });
  t.match(foresee(expiring).at(-1), { at: NOW + 3 * HOUR, text: 'deployment/web will be deleted because its ttl' });
  t.match(foresee(expiring, { mode: 'audit' }).at(-1).text, 'would, under enforce, be deleted');
  t.same(
    foresee(expiring, { mode: 'off' }).map(({ at }) => at),
    [undefined],
    'nothing is timed where the mode is off',
  );
  t.match(foresee(scratch).at(-1), { at: NOW + 22 * HOUR, text: 'scratch-ttl of 24h' });
  t.match(foresee(dying).at(-1), { at: NOW + 4 * MINUTE + 1000, text: 'will stop waiting and go' });
  const backingUp = { ...dying, finalizers: [...dying.finalizers, 'example.com/backup'] };
  t.match(foresee(backingUp).at(-1).text, 'held by the finalizer', 'no timeout runs behind another finalizer');
  t.match(foresee(trim('Pod', pod({}, { nodeName: 'gone' })))[0].text, /--node-quarantine.*force-deleted/);
  t.match(foresee(trim('Pod', pod({}, { nodeName: 'gone' })), { unread: ['Node'] })[0].text, /^Nothing/);
});

t.test('what status concludes', async (t) => {
  const certificate = { validFrom: NOW - HOUR, validTo: NOW + HOUR, trusted: true };
  const leader = { holder: 'a', renewedAt: NOW - 1000, expiresAt: NOW + 14_000 };
  const healthy = {
    namespace: 'own',
    registration: { missing: [], target: 'x' },
    probe: { denied: true },
    certificate,
    leader,
  };
  const cases = [
    ['a healthy service works', {}, true, /reaches it/],
    ['also if its registration may not be read', { registration: { unread: 'forbidden' } }, true, /forbidden/],
    ['a refused probe proves nothing', { probe: { unread: 'forbidden' } }, undefined, /forbidden/],
    ['nor does an unread Lease', { leader: { unread: 'forbidden' } }, undefined, /forbidden/],
    [
      'a probe that gets through with all else well points at the network',
      { probe: { denied: false } },
      false,
      /firewall/,
    ],
    ['an expired Lease is no leader', { leader: { ...leader, expiresAt: NOW } }, false, /has expired/],
    ['half a registration fails', { registration: { missing: ['Mutating'] } }, false, /there is no Mutating/],
    [
      'so does a certificate for another host',
      { certificate: { ...certificate, missingHost: 'h' } },
      false,
      /not issued for h/,
    ],
  ];
  for (const [name, change, working, detail] of cases) {
    const found = diagnose({ ...healthy, ...change }, NOW);
    t.equal(found.working, working, name);
    t.match(found.checks.map((check) => check.detail).join('\n'), detail);
  }
});

t.test('an age keeps two units', async (t) => {
  t.same([-5, 61_900, HOUR + 61_000, 50 * HOUR + MINUTE].map(formatAge), ['0s', '1m1s', '1h1m', '2d2h']);
});
