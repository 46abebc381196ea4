// Single steps seldom add up to a notice, a tripped brake or a sleep. A plot is a few that do, each still drawn by the seed.
import fc from 'fast-check';
import {
  aboutLifetimes,
  byUser,
  CORRECTIONS,
  fault,
  inTurn,
  one,
  step,
  upTo,
  weighted,
  WORKLOADS,
} from './random-steps.js';

/** The object that was made last. */
const target = -1;
const SLEEPERS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ReplicationController', 'CronJob', 'Widget'];

export const configure = (...choices) => step('configure', { settings: one(...choices) });
export const making = (kinds, traits, ...settings) =>
  step('create', { kind: one(...kinds), replicas: one(1, 2), trait: one(...traits), settings: one(...settings) });
const annotate = (...choices) => step('annotate', { target: one(target), settings: one(...choices) });
const pause = (...choices) => step('pause', { ms: one(...choices) });
const keep = step('keep', {
  target: one(target),
  on: one('object', 'namespace', 'dependent'),
  forever: one(true, true, false),
});

/** Now and then something comes in between. */
const aside = weighted([3, one([])], [2, upTo(1, fault)], [1, upTo(1, fc.oneof(byUser, aboutLifetimes))]);

export const lasting = making([...WORKLOADS, 'Secret'], ['plain', 'plain', 'long-ttl', 'kept', 'ttl-in-template'], {});

/** Each ends much of a namespace sooner. */
export const mistake = weighted(
  [4, configure({ 'default-ttl': '5s' }, { 'default-ttl': '2s, secrets=2s, widgets=2s' }, { ceilings: 'ttl=5s' })],
  [1, configure({ ttl: '15s' }, { 'idle-ttl': '5s' })],
  [1, step('setProfile', { profile: one('brief', 'preview') })],
  [1, step('setEveryTtl', { ms: one(12_000) })],
  [1, step('unkeep')],
);

export const slip = weighted(
  [2, annotate({ 'idle-ttl': '2s' }, { ttl: null })],
  [1, step('labelScratch', { target: one(target) })],
  [1, step('delete', { target: one(target), policy: one('Orphan') })],
  [1, step('unkeep')],
);

const notice = inTurn(
  upTo(1, configure({ 'expiry-notice': '10s' }, { 'default-ttl': '1h' })),
  lasting,
  aside,
  { do: 'awaitSeen' },
  fc.oneof(mistake, slip),
  aside,
);

const optIn = inTurn(
  step('setMode', { mode: one('audit', 'off') }),
  configure({ 'default-ttl': '5s' }, { 'default-ttl': '5s', brake: '1' }),
  lasting,
  lasting,
  { do: 'awaitSeen' },
  { do: 'setMode', mode: 'enforce' },
  aside,
);

export const crowd = inTurn(
  configure({ brake: '1' }, { brake: '2' }, { brake: '0' }, { brake: '1', 'default-ttl': '1h' }),
  ...Array(3).fill(
    making(['Pod', 'Pod', 'ReplicaSet', 'Job', 'Deployment'], ['plain', 'plain', 'plain', 'long-ttl'], {}),
  ),
);

const brake = inTurn(
  crowd,
  aside,
  { do: 'awaitSeen' },
  mistake,
  aside,
  pause(13_000),
  upTo(1, fc.oneof(step('approve'), configure(...CORRECTIONS))),
);

/** What is born to end soon must not wait for anybody. */
const turnover = inTurn(
  configure({ brake: '0' }, { brake: '1' }),
  ...Array(3).fill(making(['Pod', 'Job', 'Secret'], ['ttl', 'idle'], {})),
  pause(6000),
  { do: 'approve' },
);

export const sleeper = inTurn(
  weighted(
    [3, making(SLEEPERS, ['ttl', 'ttl', 'idle'], { sleep: '1h' }, { sleep: '6s' })],
    [1, inTurn(configure({ sleep: '1h' }, { sleep: '6s' }), making(SLEEPERS, ['ttl', 'idle'], {}))],
    [
      1,
      inTurn(making(SLEEPERS, ['plain'], {}), configure({ sleep: '1h', 'idle-ttl': '5s' }, { sleep: '1h', ttl: '5s' })),
    ],
  ),
  { do: 'awaitAsleep', ms: 12_000 },
);

export const stir = weighted(
  [5, keep],
  [2, annotate({ ttl: 'never', 'idle-ttl': null }, { ttl: null, 'idle-ttl': '1h' })],
  [1, annotate({ sleep: '2s' }, { sleep: 'off' })],
  [1, configure({ sleep: '2s' }, { ttl: null, 'idle-ttl': null })],
  [1, step('rollOut', { target: one(target) })],
  [1, step('scale', { target: one(target), replicas: one(3) })],
  [1, step('setMode', { mode: one('audit', 'off') })],
);

const sleep = inTurn(sleeper, aside, pause(1000, 3000, 10_000), stir, aside, pause(200, 3000));

export const plot = weighted([3, one([])], [3, notice], [1, optIn], [3, brake], [1, turnover], [4, sleep]);
