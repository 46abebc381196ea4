// When each lifetime ends, from the manual. Where the record leaves doubt, a time is the earliest that is possible.
import * as read from './record.js';

const { all, goingWith, hasEnded, inherited, isPod, last, PREFIX, SCRATCH, settingOn, span, stateBefore } = read;

/** These ends are known exactly, unless something keeps the object. */
export const EXACT = ['ttl', 'default-ttl'];

/** Of `a=1, b=2`, the value for a word; a plain one is under ''. */
function entryIn(list, word) {
  const entries = (list ?? '').split(', ').map((entry) => entry.split('='));
  return entries.find((entry) => (entry.length === 1 ? '' : entry[0]) === word)?.at(-1);
}

const ceilingOn = (view, key) => (view.length > 1 ? span(entryIn(settingOn(view.at(-1), 'ceilings'), key)) : Infinity);
const lastUseOf = ({ annotations }) => Date.parse(annotations[`${PREFIX}last-used`]) || 0;

function keepOn(state) {
  const text = state && settingOn(state, 'keep-until');
  return text === undefined ? 0 : Date.parse(text) || Infinity;
}

/**
 * The ends of `life` under one view: `{ key, at, unkept, bound }`. The moment has the `record`, a `version`, the time
 * `since` which live reads may have been made, and `surely(other)`, the states in which the service may know another life.
 */
export function endsOf(life, view, moment) {
  // Its namespace's profile has been removed.
  if (view.at(-1).profile === null) return [];
  const known = (other) => (moment.surely(other).includes(undefined) ? undefined : moment.surely(other).at(-1));
  const isSteady = (other) => new Set(moment.surely(other).map((state) => state?.owners.join())).size === 1;
  const along = goingWith(
    moment.record,
    life,
    (other) => (life.kind === 'Namespace' || isSteady(other)) && known(other),
  );
  // The ceilings that a run sets allow what is in a Namespace a few seconds.
  const keepers = life.kind === 'Namespace' && settingOn(view[0], 'ceilings') ? [] : along;
  const keeps = [...view.map(keepOn), ...keepers.map((other) => Math.min(...moment.surely(other).map(keepOn)))];

  const ends = [byTtl, byScratchTtl, byDetachedTtl, byFinishing, byCreator].flatMap(
    (lifetime) => lifetime(life, view, { ...moment, along }) ?? [],
  );
  return ends
    .filter(({ at }) => at < Infinity)
    .map(({ key, at, bound }) => {
      const kept = Math.max(at, ...keeps);
      const isCut = kept > Math.max(at, bound);
      return { key, bound, unkept: at, at: isCut ? Math.max(at, bound) : kept };
    });
}

function byTtl(life, view, moment) {
  const [state] = view;
  if (state.controller) return undefined;
  const [ttl, idle] = [settingOn(state, 'ttl'), settingOn(state, 'idle-ttl')];
  const byDefault = state.createdAt + defaultTtlOf(view);
  const own = [
    ttl && { key: 'ttl', at: Date.parse(ttl) || state.createdAt + span(ttl) },
    idle && { key: 'idle-ttl', at: lastDeployOf(state, moment) + span(idle) },
  ].filter(Boolean);
  const ends = own.length > 0 ? own : [{ key: 'default-ttl', at: byDefault }];
  const bound = state.createdAt + ceilingOn(view, 'ttl');
  return ends.map((end) => {
    const isCapped = end.at > bound && Math.min(end.at, byDefault) < Infinity;
    return isCapped ? { ...end, at: bound, bound } : { ...end, bound };
  });
}

function defaultTtlOf([state, ...above]) {
  const isOwned = state.owners.length > 0 || settingOn(state, 'owner') || read.DEPLOYER_FOR in state.labels;
  if (isOwned || above.length === 0) return Infinity;
  const list = settingOn(above.at(-1), 'default-ttl');
  const isNamed = state.kind === 'Secret' || state.kind === 'Widget';
  return span(entryIn(list, `${state.kind.toLowerCase()}s`) ?? (isNamed ? undefined : entryIn(list, '')));
}

/** A rollout is the only change of a spec in a run, but for `replicas`. */
function lastDeployOf(state, { along, surely }) {
  const deployOf = (each) =>
    each.owners.length === 0 && (isPod(each) || read.isParent(each)) ? (each.rolledOutAt ?? each.createdAt) : 0;
  const inside = state.kind === 'Namespace' ? along.map((each) => Math.min(...surely(each).map(deployOf))) : [];
  return Math.max(state.rolledOutAt ?? state.createdAt, ...inside);
}

/** A lifetime of the object's own leaves only their ceilings. */
const REPLACED = ['scratch-ttl', 'detached-ttl', 'creations-ttl'];

/** A duration that counts from a time, under its ceiling. */
function timed(view, key, from, text) {
  const [wanted, most] = [span(text), ceilingOn(view, key)];
  const isReplaced = REPLACED.includes(key) && (settingOn(view[0], 'ttl') ?? settingOn(view[0], 'idle-ttl'));
  const isCapped = (wanted > most || isReplaced) && wanted < Infinity;
  return { key, at: from + (isCapped ? most : wanted), bound: from + most };
}

function isScratch(view) {
  const [state] = view;
  const mayBe = isPod(state) || read.isParent(state);
  return mayBe && state.kind !== 'Widget' && SCRATCH in state.labels && state.owners.length === 0;
}

function byScratchTtl(life, view) {
  const from = Math.max(view[0].createdAt, lastUseOf(view[0]));
  return isScratch(view) ? timed(view, 'scratch-ttl', from, inherited(view, 'scratch-ttl').text ?? '24h') : undefined;
}

function byDetachedTtl(life, view, { record, version, since, mayHaveBeen }) {
  if (!isScratch(view)) return undefined;
  const [state] = view;
  const isShell = (pod) => pod?.phase === 'Running' && !pod.terminating && (pod.stdin || lastUseOf(state) > 0);
  const controls = (pod) => pod && (pod.controller === life.uid || controls(stateOfController(pod)));
  const stateOfController = ({ controller }) => controller && last(record.lives.get(controller));
  const pods = isPod(life) ? [state] : all(record, isPod).flatMap(mayHaveBeen).filter(controls);
  const shells = pods.filter(isShell);
  if (shells.length === 0) return undefined;

  const { sessions } = record;
  const isOpen = ({ node, openedAt, closedAt = Infinity }) =>
    shells.every((pod) => pod.node === node) &&
    openedAt < since &&
    closedAt > (stateAt(life, version)?.seenAt ?? since);
  if (sessions.some(isOpen)) return undefined;
  // Admission may have missed a session. After one that it recorded, the count cannot be zero until that has closed.
  const seen = sessions.filter(({ run, askedAt }) => run === life.uid && lastUseOf(state) >= askedAt);
  const from = Math.max(state.createdAt, ...seen.map(({ closedAt = Infinity }) => closedAt));
  return timed(view, 'detached-ttl', from, inherited(view, 'detached-ttl').text);
}

const stateAt = (life, version) => life.states.find((state) => state.version === version);

function byFinishing(life, view, { record }) {
  const [state] = view;
  const isReplica = /^Replica(Set|tionController)$/.test(record.lives.get(state.controller)?.kind);
  const isCovered = isPod(life) ? state.owners.length === 0 || isReplica : life.kind === 'Job' && !state.controller;
  if (!isCovered || !hasEnded(state)) return undefined;
  const key = isPod(life) ? 'finished-ttl' : 'job-ttl';
  const [usual, failed] = [inherited(view, key), inherited(view, 'failed-ttl')];
  const from = Math.max(state.createdAt, state.endedAt ?? 0);
  if (state.phase === 'Failed' && failed.text && failed.level <= usual.level) {
    return { key: 'failed-ttl', at: from + span(failed.text), bound: from + ceilingOn(view, key) };
  }
  // A day, which no run lasts.
  return timed(view, key, from, usual.text ?? (isPod(life) && isScratch(view) ? '86400s' : undefined));
}

function byCreator(life, view, { record, version }) {
  const [state] = view;
  const creator = record.lives.get(record.creators.get(life.uid));
  if (!creator || state.owners.length > 0 || !settingOn(state, 'made-by')) return undefined;
  const then = stateBefore(creator, version);
  if (!hasEnded(then) && !(creator.goneAt < version)) return undefined;
  const from = Math.max(state.createdAt, then.endedAt ?? 0);
  return timed(view, 'creations-ttl', from, settingOn(creator.states[0], 'creations-ttl'));
}
