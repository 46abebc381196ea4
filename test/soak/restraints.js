// What must hold an action back though its time has come. Each gives a cause, or nothing.
import { endsOf } from './lifetimes.js';
import * as read from './record.js';

const { all, cachedSince, enforces, hasEnded, inherited, namespaceOf, NOTICE, settingOn, span, statesSince } = read;

/** The service knows the cluster's time only to the second. */
const CLOCK_MS = 1000;

export function heldByPause({ record, since, at }) {
  return record.pauses.some(({ from, to = Infinity }) => from < since && to > at) && 'during a pause';
}

/** Two changes of terms are sure from the record: the first that gave it an end, and the loss of a `keep-until`. */
export function lacksNotice({ key }, view, act) {
  const { life, before, at } = act;
  const wasTyped = new Set(life.states.map((state) => settingOn(state, 'ttl'))).size > 1;
  const mayHaveWaited = key === 'detached-ttl' || key === 'creations-ttl';
  if (hasEnded(before) || mayHaveWaited || (key === 'ttl' && wasTyped)) return false;
  const length = span(inherited(view, 'expiry-notice').text ?? NOTICE.text);
  const isCutShort = (time) => at + CLOCK_MS < time + Math.min(length, time - before.createdAt - CLOCK_MS);
  return [firstEndGiven(act), ...keepsLost(act)].some(isCutShort) && 'after a notice that was cut short';
}

/** The earliest time at which its own state and its namespace's can both have been as an end needs. */
function firstEndGiven(act) {
  const { record, life } = act;
  const views = life.states.flatMap((state) =>
    life.kind === 'Namespace' ? [[state]] : namespaceOf(record).states.map((namespace) => [state, namespace]),
  );
  const times = views
    .filter((view) => enforces(view.at(-1)) && endsOf(life, view, act).length > 0)
    .map((view) => Math.max(...view.map(({ createdAt, deployedAt = 0 }) => Math.max(createdAt, deployedAt))));
  return times.length > 0 ? Math.min(...times) : 0;
}

/** When a user took away a `keep-until` for ever that the service had shown it knew of. */
function keepsLost({ record, life, version }) {
  const wasKnown = (removal) => /"keep":null/.test(settingOn(read.stateBefore(life, removal.version), 'terms'));
  const removals = hadCeilings(record) ? [] : record.unkept;
  return removals
    .filter((each) => each.uid === life.uid && each.version < version && wasKnown(each))
    .map(({ at }) => at);
}

const hadCeilings = (record) => namespaceOf(record).states.some((state) => settingOn(state, 'ceilings'));

/** Judged only where nothing can have called a count off: no approval, no ceiling and no recent edit. */
export function heldByBrake({ record, life, version, at }) {
  const time = cachedSince(record, at);
  const settled = statesSince(namespaceOf(record), time, version);
  if (record.approvals.length > 0 || hadCeilings(record) || settled.length > 1 || !settled[0]) return false;
  // The service has marked that it had no end before a change, and has one now.
  const isCounted = (state) =>
    state?.owners.length === 0 &&
    state.deployedAt < time &&
    !state.terminating &&
    !hasEnded(state) &&
    /"change":.*"terms":\{\}/.test(settingOn(state, 'terms'));
  const counted = all(record, (each) => statesSince(each, time, version).every(isCounted));
  const limit = Number(settingOn(settled[0], 'brake') ?? Infinity);
  return counted.includes(life) && counted.length > limit && `past a brake of ${limit}, with ${counted.length} counted`;
}
