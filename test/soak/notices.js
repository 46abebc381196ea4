// The notice rule, from the manual: terms under which an object would still be there are not left without a notice.
import { changesIn, earliestTimeOf, endsBetween, keeps, wasSeenBy } from './changes.js';
import { EXACT } from './lifetimes.js';
import * as read from './record.js';
import { dueFor } from './sleep.js';

const { CLOCK_MS, PREFIX } = read;

/** Whether the act, made for this end, waited out each notice that was surely owed. Gives `{ checks, fault }`. */
export function noticeFor(end, act) {
  if (read.hasEnded(act.before)) return { checks: [] };
  const length = read.span(read.inherited(end.view, 'expiry-notice').text ?? read.NOTICE.text);
  const owed = [...afterChanges(act), ...afterOutage(act), ...afterJump(end, act)];
  const notices = owed
    .filter(({ from }) => !wasTyped(end, act, from))
    .map((notice) => ({
      ...notice,
      to: notice.from + Math.min(length, notice.age ?? notice.from - act.before.createdAt - CLOCK_MS),
    }));
  const putOff = notices.filter(({ to, isJump }) => isJump || to > dueFor(act, end, end.view));
  const cut = notices.find(({ to }) => act.at + CLOCK_MS < to);
  const checks = [
    ...distinct(
      owed.filter(({ subject }) => subject === 'notices').map(() => ['terms', 'ends that a change brought forward']),
    ),
    ...distinct(putOff.map(({ subject, check }) => [subject, check])),
  ];
  return {
    checks,
    fault: cut?.fault ?? (putOff.some((notice) => isUntold(notice, end, act)) && 'with no notice written on it'),
  };
}

const distinct = (pairs) => [...new Map(pairs)].map(([subject, check]) => ({ subject, check }));

/** The earliest time for the act under any terms that a leader may have known last, before this time and version. */
function dueBefore(act, time, version) {
  const ends = endsBetween(act.life, read.seenSince(act.record, time), version, act).flat();
  return Math.min(...ends.map((end) => dueFor(act, end, end.view)));
}

function afterChanges(act) {
  const { record, life, version, now } = act;
  const { outage } = record.met;
  return changesIn(record)
    .filter((change) => life.states[0].version < change.version && change.version < version)
    .filter((change) => dueBefore(act, change.madeAt, change.version) > now)
    .map(({ madeAt }) => ({
      subject: 'notices',
      check: 'ends that a notice put off',
      fault: 'after a notice that was cut short',
      from: madeAt >= outage?.from ? Math.max(madeAt, outage.to) : madeAt,
    }));
}

/** What was created during an outage has an unknown past. */
function afterOutage({ record, life }) {
  const { outage } = record.met;
  const bornAt = earliestTimeOf(record, life.states[0]);
  if (!(bornAt >= outage?.from && life.states[0].seenAt < outage.to)) return [];
  return [
    { subject: 'outage', check: 'notices at first sight', fault: 'with no notice at first sight', from: outage.to },
  ];
}

/** By the test's own clock, a jump brings no end nearer than it was, or than one notice after it has come. */
function afterJump(end, act) {
  const { record, life, at } = act;
  const { jump } = record.met;
  // These clocks may start after it, at times that the API server writes without it.
  const startsLate = end.key === 'detached-ttl' || end.key === 'creations-ttl';
  if (!(at > jump?.at && life.states[0].seenAt < jump.at) || startsLate) return [];
  const due = dueBefore(act, jump.at, read.versionAt(record, jump.at));
  if (due <= at + CLOCK_MS) return [];
  const isUnchanged = wasSeenBy(record, life, jump.at) && changesIn(record).every(({ seenAt }) => seenAt < jump.at);
  const from = isUnchanged && due === end.at ? Math.max(jump.at, due - jump.ms) : jump.at;
  const fault = 'as soon as the clock had jumped';
  return [{ subject: 'jump', check: 'ends that it brought nearer', fault, from, age: jump.ms, isJump: true }];
}

/** A `ttl` that was typed on the object, and whose end was still ahead at this time, is obeyed as typed. */
function wasTyped({ key, unkept }, { record, life, version }, time) {
  const ttlOf = (state) => state.annotations[`${PREFIX}ttl`];
  const edit = life.states.findLast(
    (state, at) => at > 0 && state.version < version && ttlOf(state) !== ttlOf(life.states[at - 1]),
  );
  return key === 'ttl' && edit !== undefined && unkept + CLOCK_MS > Math.max(time, earliestTimeOf(record, edit));
}

/** An object that only its notice kept has to say so. A ceiling holds all the same. */
function isUntold({ from, to }, end, { record, action, before, at }) {
  if (read.all(record).some(({ states }) => states.some(keeps))) return false;
  const wasOverdue = EXACT.includes(end.key) && end.at + CLOCK_MS < from && to > from + CLOCK_MS && at < end.bound;
  const isFirst = action === 'sleep' || !before.asleep;
  return wasOverdue && isFirst && !(`${PREFIX}expires` in before.annotations);
}
