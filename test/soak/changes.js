// The changes of terms in a run, from what users wrote, and the ends that an object had between them.
import { endsOf } from './lifetimes.js';
import * as read from './record.js';

const { all, enforces, settingOn, statesSince } = read;

const SETTINGS = ['ttl', 'idle-ttl', 'default-ttl', 'scratch-ttl', 'sleep', 'keep-until', 'ceilings', 'owner'];

function termsOf(state) {
  const labels = [read.MODE, read.SCRATCH].map((key) => state.labels[key]);
  return JSON.stringify([SETTINGS.map((key) => settingOn(state, key)), labels, state.owners, state.profile === null]);
}

export const keeps = (state) => state !== undefined && settingOn(state, 'keep-until') !== undefined;

/** Oldest first: `{ life, version, seenAt, madeAt, isOfKeep }`. Something that keeps others changes their terms by coming and going. */
export function changesIn(record) {
  const changes = all(record).flatMap((life) =>
    life.states.flatMap((state, at) => {
      const { version, seenAt } = state;
      const earlier = life.states[at - 1];
      const isOfKeep = keeps(state) || keeps(earlier);
      const isChange = !earlier || version === life.goneAt ? isOfKeep : termsOf(state) !== termsOf(earlier);
      return isChange ? { life, version, seenAt, madeAt: earliestTimeOf(record, state), isOfKeep } : [];
    }),
  );
  return changes.sort((a, b) => a.version - b.version);
}

/** No version was made before a user asked for it, or for an earlier one. */
export function earliestTimeOf({ requests }, { version, createdAt, madeAt = createdAt }) {
  return Math.max(madeAt, ...requests.filter((request) => request.version <= version).map(({ from }) => from));
}

/**
 * The ends of a life, each with its `view`, under each set of terms that it may have had between a time and a version.
 * All else is as at the `moment`, since a clock that starts or moves is no change of terms.
 */
export function endsBetween(life, time, version, moment) {
  const { record } = moment;
  const known = (other) => statesSince(other, time, version);
  const current = read.stateBefore(life, moment.version);
  const states = new Map(
    known(life)
      .flatMap((state) => (state ? [[termsOf(state) + state.rolledOutAt, state]] : []))
      .reverse(),
  );
  return [...states.values()]
    .map(({ labels, annotations, owners, controller, profile, rolledOutAt }) => {
      return { ...current, labels, annotations, owners, controller, profile, rolledOutAt };
    })
    .flatMap((state) => read.viewsOf(record, state, time, version))
    .map((view) =>
      (enforces(view.at(-1)) ? endsOf(life, view, { ...moment, surely: known }) : []).map((end) => ({ ...end, view })),
    );
}

export const earliestOf = (ends) => Math.min(...ends.flat().map(({ at }) => at));

/** For `endsBetween`, at a time when the service wrote nothing. */
export function momentAt(record, at) {
  const version = read.versionAt(record, at);
  const mayHaveBeen = (other) => statesSince(other, read.cachedSince(record, at), version);
  return { record, version, at, since: at, now: read.clusterTime(record, at), mayHaveBeen };
}

/** A leader had seen the object, and written down its terms, before this time. */
export const wasSeenBy = (record, life, time) => life.states[0].seenAt < read.seenSince(record, time);
