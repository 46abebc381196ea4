// What a seed stands for: a namespace and its steps. Its number also says which event it meets, and with which others.
import fc from 'fast-check';
import { configure, crowd, lasting, making, mistake, plot, sleeper, slip, stir } from './plots.js';
import { PROFILES } from './profiles.js';
import * as draw from './random-steps.js';

const { anyStep, create, deletion, inTurn, one, step, target, upTo, weighted, WORKLOADS } = draw;

const WAVE = 50;
/** Of each stretch of seeds in turn. Those with no event have kills of the leader. */
const EVENTS = [...Array(5), 'an outage', 'an upgrade', 'a restore', 'a small jump', 'a great jump'];
/** So many seeds in a row meet every event. */
export const CYCLE = WAVE * EVENTS.length;

export const eventOf = (seed) => EVENTS[Math.floor(seed / WAVE) % EVENTS.length];

const meet = (event, more) => ({ do: 'meet', event, ...more });
const endingIn = (...settings) => making([...WORKLOADS, 'Secret'], ['plain'], ...settings);

/** What an event finds when it comes: objects that the service has seen, and changes that it is only just seeing. */
const leadingUp = (...ending) =>
  inTurn(
    upTo(6, anyStep),
    meet('others'),
    endingIn(...ending),
    weighted([2, inTurn(lasting)], [1, crowd], [2, sleeper]),
    { do: 'awaitSeen' },
    meet('others'),
    upTo(2, fc.oneof(mistake, slip, endingIn(...ending))),
  );

/** None of these waits, and none touches what a restore would leave behind: a node, a right or a pause. */
const hurried = weighted(
  [5, deletion],
  [1, step('deleteDependent', { target })],
  [2, endingIn({}, { ttl: '2s' }, { 'idle-ttl': '5s' })],
  [2, mistake],
  [1, slip],
  [2, stir],
  [1, configure(...draw.CORRECTIONS)],
  [1, step('setTtl', { target, keep: fc.boolean() })],
);

const outage = (upgraded) =>
  inTurn(
    leadingUp({ 'idle-ttl': '30s' }, { 'idle-ttl': '30s', sleep: '6s' }, { ttl: '25s' }, {}),
    meet('outage'),
    upTo(2, deletion),
    upTo(
      4,
      weighted(
        [6, hurried],
        [1, step('freeAndDelete', { target })],
        [1, step('race', { count: one(2) })],
        [1, step('recreate', { target })],
      ),
    ),
    { do: 'pause', ms: 6000 },
    meet('return', { upgraded }),
  );

const restore = inTurn(
  leadingUp({ ttl: '45s' }, { 'idle-ttl': '30s' }, {}),
  meet('backup'),
  // A teardown is then still under way at the restore.
  upTo(1, one({ do: 'disturb', method: 'DELETE', how: 500, times: 20 })),
  upTo(5, hurried),
  step('pause', { ms: one(200, 5000) }),
  meet('restore'),
  { do: 'mendAll' },
);

/** Less than the shortest default, `image-timeout`: the API server goes on writing the old time, so what is new looks old. */
const jump = (ms, ...ending) =>
  inTurn(leadingUp(...ending), meet('jump', { ms }), step('pause', { ms: one(200, 5000) }));

const AT_EVENT = {
  'an outage': outage(false),
  'an upgrade': outage(true),
  'a restore': restore,
  'a small jump': jump(15_000, { ttl: '30s' }, { ttl: '45s' }, { 'idle-ttl': '30s', sleep: '6s' }),
  'a great jump': jump(300_000, { ttl: '200s' }, { 'idle-ttl': '200s' }, { ttl: '200s', sleep: '6s' }),
};

const patterns = Object.keys(PROFILES).map((name) => `${name}-*`);
const byLabel = fc.record({ mode: weighted([4, one('enforce')], [1, draw.mode]) });
const byProfile = weighted(
  [6, fc.record({ named: one(...patterns) })],
  [1, fc.record({ named: one('brief-*-twin') })],
  [1, fc.record({ named: one(...patterns), mode: draw.mode })],
  [2, fc.record({ mode: one('enforce'), profile: draw.profile })],
);

export function scenariosWith(event) {
  const steps = event
    ? inTurn(create, AT_EVENT[event], upTo(1, stir), upTo(4, anyStep))
    : inTurn(create, upTo(8, anyStep), plot, upTo(10, anyStep));
  const birth = weighted([event === 'an upgrade' ? 1 : 12, byLabel], [3, byProfile]);
  return fc
    .tuple(birth, fc.array(one(draw.SETTINGS[0], ...draw.SETTINGS), { maxLength: 3 }), steps)
    .map(([born, settings, steps]) => ({ ...born, settings: Object.assign({}, ...settings), steps }));
}
