// Steps that bring out each planted bug that the oracle is to catch.

const create = (kind) => ({ do: 'create', kind, replicas: 2, trait: 'plain' });
const doomed = (trait) => ({ do: 'create', kind: 'Pod', replicas: 1, trait });
const made = (kind, settings) => ({ ...create(kind), settings });
const meet = (event, more) => ({ do: 'meet', event, ...more });
const gone = (ms) => ({ do: 'awaitGone', target: 0, ms });
const seen = { do: 'awaitSeen' };
const asleep = [made('ReplicaSet', { ttl: '2s', sleep: '1h' }), { do: 'awaitAsleep', ms: 60_000 }];
/** Of an outage from which the service returns with other profiles. */
const [down, back] = [meet('outage'), meet('return', { upgraded: true })];
const running = { do: 'awaitPods', target: 0, ms: 60_000 };

/** For each planted bug, a scenario and the `finding` that the oracle must make. `ms` is how long the bug may take. */
export const EXPOSED_BY = {
  'no-preconditions': {
    finding: /^no right: to delete Pod/,
    // The cache misses that the parent was orphaning, and still shows the pods as its own.
    steps: (ms) => [
      create('ReplicaSet'),
      running,
      { do: 'lag', of: 'pods' },
      { do: 'miss', of: 'children' },
      { do: 'delete', target: 0, policy: 'Orphan' },
      { do: 'awaitDue', target: 0 },
      { do: 'catchUp', of: 'children' },
      { do: 'awaitNoPods', ms },
    ],
  },
  'no-owner-check': {
    finding: /^order: Pod\/straggler outlived/,
    steps: (ms) => [create('ReplicaSet'), running, { do: 'delete', target: 0, policy: 'Background' }, gone(ms)],
  },
  'no-wait-for-creates': {
    finding: /^order: Pod\/app0-\w+ outlived ReplicaSet/,
    steps: (ms) => [
      { do: 'lag', of: 'pods' },
      create('ReplicaSet'),
      running,
      { do: 'delete', target: 0, policy: 'Background' },
      gone(ms),
    ],
  },
  'no-pause': {
    finding: /^no right: to delete Pod.* during a pause/,
    steps: (ms) => [{ do: 'pauseService' }, { do: 'pause', ms: 4000 }, doomed('ttl'), gone(ms)],
  },
  'no-brake': {
    finding: /^no right: to delete Pod.* past a brake of 1/,
    settings: { brake: '1' },
    steps: (ms) => [
      doomed('plain'),
      doomed('plain'),
      seen,
      { do: 'configure', settings: { 'default-ttl': '2s' } },
      gone(Math.max(ms, 8000)),
    ],
  },
  'no-keep-until': {
    finding: /^no right: to delete Pod.* while it was kept/,
    steps: (ms) => [doomed('kept'), gone(ms)],
  },
  'short-notice': {
    finding: /^no right: to delete Pod.* after a notice that was cut short/,
    settings: { 'expiry-notice': '10s' },
    steps: (ms) => [
      doomed('plain'),
      { do: 'pause', ms: 12_000 },
      { do: 'configure', settings: { 'default-ttl': '2s' } },
      gone(ms),
    ],
  },
  'lost-keep-is-no-change': {
    finding: /^no right: to delete Pod.* after a notice that was cut short/,
    settings: { 'expiry-notice': '10s' },
    steps: (ms) => [doomed('kept'), seen, { do: 'pause', ms: 4000 }, { do: 'unkeep' }, gone(ms)],
  },
  'brake-counts-turnover': {
    finding: /^brake: pod\/app0 was counted/,
    settings: { brake: '0' },
    steps: () => [doomed('long-ttl'), seen, { do: 'approve' }],
  },
  'no-sleep': {
    finding: /^no right: to delete ReplicaSet.* before its sleep was over/,
    steps: (ms) => [made('ReplicaSet', { ttl: '2s', sleep: '6s' }), gone(ms)],
  },
  'pods-admitted-in-sleep': {
    finding: /^sleep: Pod\/app0-\w+ was admitted/,
    steps: (ms) => [...asleep, seen, { do: 'scale', target: 0, replicas: 3 }, { do: 'awaitNewPod', ms }],
  },
  'no-waking': {
    finding: /^waking: ReplicaSet\/app0 slept on/,
    steps: () => [
      ...asleep,
      { do: 'annotate', target: 0, settings: { ttl: '1h' } },
      seen,
      { do: 'awaitAwake', ms: 8000 },
    ],
  },
  'no-profile-by-name': {
    finding: /^profile: roomy-\w+ got the labels/,
    named: 'roomy-*',
    mode: undefined,
    steps: () => [doomed('plain')],
  },
  'profile-outranks-annotation': {
    finding: /^no right: to delete Pod\/app0 at \d+$/,
    profile: 'brief',
    settings: { 'default-ttl': '1h' },
    steps: (ms) => [doomed('plain'), seen, gone(ms)],
  },
  'lifetimes-without-profile': {
    finding: /^no right: to delete Pod\/app0 at \d+$/,
    named: 'passing-*',
    mode: undefined,
    steps: (ms) => [down, doomed('ttl'), back, seen, gone(ms)],
  },
  'deletes-fail-open': {
    finding: /^outage: the delete of Deployment\/app0 was accepted/,
    steps: () => [create('Deployment'), seen, down, { do: 'delete', target: 0 }, back],
  },
  'outage-is-idleness': {
    finding: /^no right: to delete Pod.* as if an outage had been idleness/,
    settings: { 'expiry-notice': '10s' },
    steps: (ms) => [made('Pod', { 'idle-ttl': '30s' }), seen, down, { do: 'pause', ms: 10_000 }, back, gone(ms)],
  },
  'no-list-after-restore': {
    finding: /^no right: to delete Pod\/app0-\w+ at \d+$/,
    // The restore undoes a delete whose teardown is under way.
    steps: (ms) => [
      create('ReplicaSet'),
      running,
      meet('backup'),
      { do: 'disturb', method: 'DELETE', how: 500, times: Infinity },
      // So that the restored etcd is well behind the service's watches.
      ...Array(10).fill(create('Deployment')),
      { do: 'delete', target: 0, policy: 'Background' },
      seen,
      meet('restore'),
      { do: 'mendAll' },
      { do: 'awaitPodDeleted', ms },
    ],
  },
  'no-notice-at-jump': {
    finding: /^no right: to delete Pod.* as soon as the clock had jumped/,
    settings: { 'expiry-notice': '12s' },
    steps: (ms) => [made('Pod', { ttl: '200s' }), seen, meet('jump', { ms: 300_000 }), gone(ms)],
  },
};
