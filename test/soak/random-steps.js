// The steps that a seed draws from. The files named *-steps.js beside this one say what each does.
import fc from 'fast-check';
import { PARENT_KINDS } from '#dist/src/model/kinds.js';
import { PROFILES } from './profiles.js';

// Shrinking moves towards the first choice, so the most harmless one comes first.
export const one = (...choices) => fc.constantFrom(...choices);
export const step = (name, fields = {}) => fc.record({ do: fc.constant(name), ...fields }, { noNullPrototype: true });
export const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));

/** Which of the objects made so far, counted round. */
export const target = fc.nat(2);
export const mode = one('enforce', 'enforce', 'audit', 'off');
const watched = one('pods', 'pods', 'children', 'parents', 'named', 'namespaces');

const creating = (kinds, ...traits) =>
  step('create', { kind: one(...kinds), replicas: fc.integer({ min: 1, max: 3 }), trait: one(...traits) });
export const WORKLOADS = ['ReplicaSet', 'Deployment', 'Deployment', 'Pod', 'Pod', 'Widget', ...PARENT_KINDS];
const LIFETIMES = ['ttl', 'ttl', 'long-ttl', 'idle', 'kept', 'owned', 'ttl-in-template'];

/** traits.js says what each trait is. */
export const create = weighted(
  [5, creating(WORKLOADS, 'plain', 'plain', 'slow-admission', 'stuck', 'own-node', 'backed-up')],
  [5, creating([...WORKLOADS, 'Secret', 'Secret'], ...LIFETIMES)],
  [2, creating(['Pod', 'Job'], 'finishes', 'completes', 'fails', 'fails-plainly')],
  [2, creating(['Pod', 'Pod', 'Deployment', 'Job'], 'scratch', 'shell', 'shell')],
  [1, creating(['Pod'], 'creator', 'brief-creator')],
  [1, creating(['Job'], 'stuck', 'podless')],
  [1, creating(['ReplicaSet', 'Deployment', 'StatefulSet', 'Job'], 'pinned')],
);

export const SETTINGS = [
  { 'pending-action': 'fail-fast' },
  { brake: '1' },
  { brake: '2' },
  { ceilings: 'ttl=5s, scratch-ttl=5s, finished-ttl=2s, job-ttl=2s' },
  { 'default-ttl': '5s' },
  { 'default-ttl': 'pods=2s, secrets=2s, widgets=1h' },
  { 'finished-ttl': '2s', 'job-ttl': '2s' },
  { 'finished-ttl': '1h', 'job-ttl': '1h' },
  { 'job-ttl': '2s', 'failed-ttl': '1h' },
  { 'default-ttl': '1h' },
  { 'expiry-notice': '10s' },
  { sleep: '6s' },
  { sleep: '1h' },
];
export const CORRECTIONS = ['brake', 'ceilings', 'default-ttl', 'pending-action', 'expiry-notice', 'sleep'].map(
  (key) => ({ [key]: null }),
);

export const profile = one(...Object.keys(PROFILES));

export const aboutLifetimes = weighted(
  [4, step('configure', { settings: one(...SETTINGS, ...CORRECTIONS) })],
  [1, step('configure', { settings: one({ ttl: '1h' }, { ttl: '15s' }, { 'idle-ttl': '5s' }) })],
  [
    2,
    step('annotate', {
      target,
      settings: one({ 'idle-ttl': '2s' }, { 'idle-ttl': '1h' }, { sleep: '6s' }, { sleep: 'off' }),
    }),
  ],
  [1, step('labelScratch', { target })],
  [2, step('setProfile', { profile: weighted([3, profile], [2, one(null, 'unknown')]) })],
  [3, step('keep', { target, on: one('object', 'object', 'dependent', 'namespace'), forever: fc.boolean() })],
  [2, step('unkeep')],
  [2, step('pauseService')],
  [1, step('resumeService')],
  [1, step('approve')],
  [3, step('attach')],
  [1, step('detach')],
  [1, step('pause', { ms: one(6000) })],
);

export const deletion = step('delete', { target, policy: one('Background', undefined, 'Foreground', 'Orphan') });

export const byUser = weighted(
  [3, step('pause', { ms: one(20, 200, 1000, 3000) })],
  [5, step('awaitPods', { target })],
  [1, step('awaitGone', { target, ms: one(3000) })],
  [5, create],
  [2, step('scale', { target, replicas: fc.nat(4) })],
  [2, step('rollOut', { target })],
  [5, deletion],
  [1, step('deleteDependent', { target })],
  [2, step('recreate', { target })],
  [2, step('setTtl', { target, keep: fc.boolean() })],
  [1, step('setTimeout', { on: one('namespace', 'pods'), keep: fc.boolean() })],
  [2, step('setMode', { mode })],
  [1, step('race', { count: fc.integer({ min: 2, max: 4 }) })],
  [1, step('endRace')],
  [1, step('removeNode')],
  [1, step('finishBackups')],
);

export const fault = weighted(
  [4, step('lag', { of: watched })],
  [2, step('miss', { of: watched })],
  [3, step('catchUp', { of: watched })],
  [
    6,
    step('disturb', {
      method: one('DELETE', 'PATCH', 'GET'),
      how: one(500, 409, 410, 429, 503, 'delay', 'reset', 'lose-answer', 'silence', 'crash'),
      times: fc.integer({ min: 1, max: 3 }),
    }),
  ],
  [1, step('resetConnections')],
  [1, step('killLeader', { failOver: fc.boolean() })],
);

export const anyStep = weighted([3, byUser], [2, aboutLifetimes], [2, fault]);

export const upTo = (maxLength, arbitrary) => fc.array(arbitrary, { maxLength, size: 'max' });

/** Steps in this order. Each part is a step, or draws a step or several. */
export const inTurn = (...parts) =>
  fc.tuple(...parts.map((part) => (part.do ? fc.constant(part) : part))).map((steps) => steps.flat());
