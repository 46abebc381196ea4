// The brake, from the manual. It must hold what it surely counts, and may hold only what it may count.
import { changesIn, earliestOf, endsBetween, keeps, momentAt, wasSeenBy } from './changes.js';
import { EXACT } from './lifetimes.js';
import * as read from './record.js';

const { all, cachedSince, hasEnded, last, namespaceOf, settingOn, statesSince, WATCH_LAG_MS } = read;

const RUNNING = [...EXACT, 'idle-ttl', 'scratch-ttl'];

const limitOf = (namespace) => Number(settingOn(namespace, 'brake') ?? Infinity);
const isLive = (state) => state !== undefined && !state.terminating && !hasEnded(state);

/** Why `life` had to be held at this moment, if it had. */
export function heldByBrake(moment) {
  const { record, life, version, since } = moment;
  const time = cachedSince(record, since);
  const namespace = namespaceOf(record);
  // It was read live.
  const limit = Math.max(...statesSince(namespace, since, version).filter(Boolean).map(limitOf));
  const own = limit < Infinity && broughtForwardBy(life, moment, time);
  if (!own || isPastEarlierCeiling(moment)) return false;

  // To end this object the service must have seen its change, which may be that of the others too.
  const isKnown = (change) => change.seenAt < time || (change.life === namespace && change.version <= own.version);
  const wasSeen = (each) => wasSeenBy(record, each, own.madeAt) || each.states[0].seenAt < time;
  const staying = all(
    record,
    (each) =>
      wasSeen(each) && !(each.goneAt < version) && statesSince(each, time, version).filter(Boolean).every(isLive),
  );
  const counted = staying.filter((each) => {
    const change = broughtForwardBy(each, moment, time);
    return change && (each === life || isKnown(change));
  });
  const inside = staying.filter((each) => each !== namespace && each.kind !== 'Secret');
  const amount = counted.includes(namespace) ? Math.max(inside.length, counted.length - 1, 1) : counted.length;
  return amount > limit && `past a brake of ${limit}, with ${amount} counted`;
}

/** The change since which a live object has had a nearer end than ever before, unless that has been approved. */
function broughtForwardBy(life, moment, time) {
  const { record, version, now, at } = moment;
  if (!isLive(read.stateBefore(life, version))) return undefined;
  const changes = changesIn(record).filter(
    (change) =>
      [life, namespaceOf(record)].includes(change.life) &&
      change.version < version &&
      wasSeenBy(record, life, change.madeAt),
  );
  return changes.find((change) => {
    const isApproved = ({ object, from, to }) => object === read.spelled(life) && from < at && to > change.madeAt;
    if (record.approvals.some(isApproved)) return false;
    const was = earliestOf(endsBetween(life, 0, change.version, moment));
    // A first lifetime does not count if no leader was there to see it come.
    const wasMissed = read.overlapping(
      record.absences,
      change.madeAt - WATCH_LAG_MS,
      Math.max(change.seenAt, lastTrouble(record, at)) + WATCH_LAG_MS,
    );
    if (was <= now || (was === Infinity && wasMissed.length > 0)) return false;
    const after = change.seenAt + 1;
    if (
      all(record).some((each) =>
        statesSince(each, Math.min(after, each === change.life ? Infinity : time), version).some(keeps),
      )
    )
      return false;
    const isSooner = (end) => end.at < was && (was === Infinity ? RUNNING : EXACT).includes(end.key);
    return endsBetween(life, after, version, moment).every((ends) => ends.some(isSooner));
  });
}

/** Until then, a change may have been unseen or not written down. */
function lastTrouble({ lags, faults }, time) {
  return Math.max(0, ...[...lags, ...faults].map(({ to = time }) => Math.min(to, time)));
}

function isPastEarlierCeiling({ record, life, version, now }) {
  const latest = changesIn(record).findLast((change) => change.version < version);
  const moment = { ...momentAt(record, now), version };
  return endsBetween(life, 0, latest.version, moment)
    .flat()
    .some(({ bound }) => bound <= now);
}

/** Whether anything that bears on its terms has changed, since the service can first have seen it. */
function mayBeCounted(whole, { uid }) {
  return [whole, whole.lost && { ...whole, lives: whole.lost }].some((record) => {
    const life = record?.lives.get(uid);
    if (!life) return false;
    const bornAt = cachedSince(record, life.states[0].seenAt);
    const hadOwner = life.states.some(({ owners }) => owners.length > 0);
    const bearsOnIt = (change) =>
      change.life === life || change.life.kind === 'Namespace' || change.isOfKeep || hadOwner;
    return changesIn(record).some((change) => change.seenAt >= bornAt && bearsOnIt(change));
  });
}

/** Otherwise nothing may wait for an approval. */
export function mayBeBraked(record) {
  const namespace = namespaceOf(record);
  const counted = all(record, (life) => !life.goneAt && !last(life).controller && mayBeCounted(record, life));
  const limit = limitOf(last(namespace));
  const mayEnd = ['ttl', 'idle-ttl'].some((key) => settingOn(last(namespace), key));
  return counted.includes(namespace) && mayEnd
    ? limit < Infinity
    : counted.filter((life) => life !== namespace).length > limit;
}

/** On each object that `tether approve` has listed. */
export function brakeVerdicts(record) {
  return record.approvals
    .filter(({ from }) => record.covers(from))
    .flatMap(({ object, from, to }) => {
      const lives = all(record, (life) => read.spelled(life) === object && life.states[0].seenAt < to);
      const moment = { ...momentAt(record, from), life: lives.at(-1) };
      const isInnocent = !lives.some((life) => mayBeCounted(record, life));
      const listed = {
        check: 'objects listed for approval',
        fault: isInnocent && `brake: ${object} was counted, though its terms never changed`,
      };
      const isThere = lives.length > 0 && isLive(read.stateBefore(moment.life, moment.version));
      const isDue = isThere && earliestOf(endsBetween(moment.life, from, moment.version, moment)) < moment.now;
      return isDue && heldByBrake(moment) ? [listed, { check: 'overdue objects that it had to hold' }] : [listed];
    })
    .map((verdict) => ({ subject: 'brake', ...verdict }));
}
