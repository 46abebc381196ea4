// Sleep and waking, from the manual. The annotation `asleep` is the act itself, so the oracle reads that one, and judges it.
import { changesIn, earliestOf, endsBetween, momentAt } from './changes.js';
import * as read from './record.js';

const { all, CLOCK_MS, enforces, hasEnded, inherited, isPod, last, nameOf, overlapping, settingOn, troubles } = read;

/** The manual's "within seconds", after the lag of a watch. */
const WAKING_MS = read.WATCH_LAG_MS + 7000;
const REPLICATORS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet'];
const NEVER_ASLEEP = ['Pod', 'Job', 'Secret'];
const ENDING_IN_SLEEP = ['ttl', 'idle-ttl', 'default-ttl'];

export function asleepSince({ asleep = '' }) {
  const since = /"since":"(.*?)"/.exec(asleep);
  return since ? Date.parse(since[1]) : undefined;
}

const lengthOf = (text = 'off') => (text === 'off' ? 0 : read.span(text));

/** For how long an object sleeps at this end. */
export function sleepOf({ key }, view) {
  const sleeps = ENDING_IN_SLEEP.includes(key) && !NEVER_ASLEEP.includes(view[0].kind);
  return sleeps ? lengthOf(inherited(view, 'sleep').text) : 0;
}

/** The earliest time for an act at this end. Past a ceiling, only the namespace's `sleep` is owed. */
export function dueFor({ action, record, life, before }, end, view) {
  const length = sleepOf(end, view);
  if (action === 'sleep' || length === 0) return end.at;
  // A restore does not undo the time that it has slept.
  const lost = record.lost?.get(life.uid);
  const since = Math.min(...[before, lost && last(lost)].map((state) => (state && asleepSince(state)) ?? Infinity));
  return Math.min(Math.max(end.at, since) + length, end.bound + lengthOf(settingOn(view.at(-1), 'sleep')));
}

/** It is a pod that a sleep deletes and refuses, and something above it is asleep. */
export function sleepsAbove(record, [pod, ...above]) {
  const isReplica = isPod(pod) && !hasEnded(pod) && REPLICATORS.includes(record.lives.get(pod.controller)?.kind);
  return isReplica && above.some(asleepSince);
}

/** What is still owed to a sleeper, or to what is below one. */
export function owedInSleep(record, life, view, ends, now) {
  const [state] = view;
  const isDue = (end) => sleepOf(end, view) > 0 && end.at <= read.clusterTime(record, now);
  if (asleepSince(state) && !ends.some(isDue)) return 'is not woken';
  if (sleepsAbove(record, view)) return 'runs on in a sleep';
  const wantsPods =
    REPLICATORS.includes(life.kind) &&
    state.replicas > 0 &&
    !view.some((each) => asleepSince(each) || each.terminating);
  if (!wantsPods || spellsIn(record).length === 0) return false;
  const pods = all(record, (each) => !each.goneAt && last(each).controller === life.uid && !last(each).terminating);
  return pods.length === 0 && 'has not got its pods back';
}

/** Each unbroken sleep: `{ life, first, end }`. The state at its `end`, if it has one, is awake or deleted. */
function spellsIn(record) {
  const isAsleep = (life, state) => state && asleepSince(state) && !state.terminating && state.version !== life.goneAt;
  return all(record).flatMap((life) =>
    life.states.flatMap((first, at) => {
      if (!isAsleep(life, first) || isAsleep(life, life.states[at - 1])) return [];
      return { life, first, end: life.states.slice(at).find((state) => !isAsleep(life, state)) };
    }),
  );
}

export function sleepVerdicts(record, acts) {
  const spells = spellsIn(record);
  if (spells.length === 0) return [];
  const inSleep = [...acts.flatMap(ofAct), ...admitted(record), ...spells.flatMap((spell) => lasted(record, spell))];
  const inWaking = spells.flatMap((spell) => [...wokeInTime(record, spell), ...wokeForCause(record, spell)]);
  return [
    ...inSleep.map((verdict) => ({ subject: 'sleep', ...verdict })),
    ...inWaking.map((verdict) => ({ subject: 'waking', ...verdict })),
  ];
}

function ofAct({ action, right, life, version, before, since, end }) {
  if (right === 'sleep') return { check: 'pods deleted' };
  if (action === 'delete' && end && asleepSince(before)) return { check: 'deletes after it' };
  if (action !== 'sleep') return [];
  const isBackdated = asleepSince(life.states.find((state) => state.version === version)) + CLOCK_MS < since;
  return { check: 'begun', fault: isBackdated && `sleep: that of ${nameOf(life)} counts from before it began` };
}

/** Admission fails open, and its cache may lag. */
function admitted(record) {
  return all(record, isPod).flatMap((pod) => {
    const [born] = pod.states;
    const views = read.viewsOf(record, born, read.seenSince(record, born.seenAt), born.version);
    const isRefused = (view) =>
      enforces(view.at(-1)) && sleepsAbove(record, view) && !view.some((each) => each.terminating);
    const resets = record.resets.map((at) => ({ from: at, to: at }));
    const isCalm =
      overlapping([...troubles(record), ...resets], born.seenAt - read.WATCH_LAG_MS, born.seenAt).length === 0;
    const fault = `sleep: ${nameOf(pod)} was admitted during one`;
    return isCalm && views.length > 0 && views.every(isRefused) ? { check: 'pods admitted', fault } : [];
  });
}

function lasted(record, { first, end }) {
  const isLong = read.seenSince(record, end?.seenAt ?? record.endedAt) > first.seenAt;
  return isLong ? { check: 'long enough to show a pod admitted' } : [];
}

/** On the first change since which its end has surely been in the future. */
function wokeInTime(record, { life, first, end }) {
  const isDuring = ({ version }) => version > first.version && !(version > end?.version);
  for (const { seenAt } of changesIn(record).filter(isDuring)) {
    const deadline = seenAt + WAKING_MS;
    const until = Math.min(deadline, end?.seenAt ?? Infinity);
    if (until > record.endedAt || overlapping(troubles(record), seenAt - WAKING_MS, until).length > 0) continue;
    const moment = momentAt(record, until);
    if (earliestOf(endsBetween(life, seenAt + 1, moment.version, moment)) <= moment.now) continue;
    return [
      { check: 'in time', fault: until === deadline && `waking: ${nameOf(life)} slept on after its end had moved` },
    ];
  }
  return [];
}

/** Under an `idle-ttl`, any write may have been a deploy. */
function wokeForCause(record, { life, first, end }) {
  if (!end || asleepSince(end)) return [];
  const since = read.cachedSince(record, first.seenAt);
  const hasCause =
    record.lost ||
    life.states.some((state) => settingOn(state, 'idle-ttl')) ||
    changesIn(record).some((change) => change.seenAt >= since && change.version <= end.version);
  const isBack = all(record, isPod).some(({ states: [born] }) => born.version > end.version && born.controller);
  const woken = {
    check: 'for a cause',
    fault: !hasCause && `waking: ${nameOf(life)} woke, though nothing had changed`,
  };
  return isBack ? [woken, { check: 'with pods back' }] : [woken];
}
