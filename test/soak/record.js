// How the oracle reads what `play` leaves. Nothing here, or in the files that import it for the oracle, is the product's.
//   lives        from the history, by UID
//   writes       the service's deletes and fails that succeeded: `{ action, uid, version, at, since }`
//   lags         when a watch was held back: `{ from, to }`
//   the rest     what users did: `orphaned`, `node`, `pauses`, `approvals`, `sessions`, `creators`, `unkept`

export const PREFIX = 'kube-tether.io/';
export const MODE = `${PREFIX}mode`;
export const EXCLUSIVE = `${PREFIX}exclusive`;
export const SCRATCH = `${PREFIX}scratch`;
export const DEPLOYER_FOR = 'openshift.io/deployer-pod-for.name';
const FINALIZER = `${PREFIX}teardown`;

/** The duration that a run sets when it wants to see the end, and the service's `--node-quarantine`. */
export const SHORT = { text: '2s', ms: 2000 };
/** The service's `--expiry-notice`. */
export const NOTICE = { text: '4s', ms: 4000 };
/** How far a watch may be behind with no fault on it. */
const WATCH_LAG_MS = 8000;

export const newRecord = (name, lives) => ({
  name,
  lives,
  node: { name },
  orphaned: new Set(),
  creators: new Map(),
  ...{ writes: [], lags: [], pauses: [], approvals: [], sessions: [], unkept: [] },
});

export const nameOf = ({ kind, name }) => `${kind}/${name}`;
export const last = (life) => life.states.at(-1);
export const all = ({ lives }, chosen = () => true) => [...lives.values()].filter(chosen);
export const isPod = ({ kind }) => kind === 'Pod';
export const isParent = ({ kind }) => !['Pod', 'Namespace', 'Secret'].includes(kind);
export const isHeld = (state) => state.finalizers.includes(FINALIZER);
export const hasEnded = ({ phase }) => phase === 'Succeeded' || phase === 'Failed';
export const enforces = (state) => state.labels[MODE] === 'enforce';
export const isDue = ({ terminating, finalizers }) =>
  terminating && finalizers.every((name) => name === FINALIZER || name === 'foregroundDeletion');

export const namespaceOf = (record) => all(record, ({ kind }) => kind === 'Namespace')[0];
export const stateBefore = (life, version) => life.states.findLast((state) => state.version < version);
export const deletionOf = (life) => life.states.find((state) => state.terminating || state.version === life.goneAt);

/** What a Deployment copied to its ReplicaSet does not count, even once that is orphaned. */
export function settingOn({ kind, annotations }, key) {
  const isCopy = kind === 'ReplicaSet' && 'deployment.kubernetes.io/revision' in annotations;
  return isCopy ? undefined : annotations[PREFIX + key];
}

/** The milliseconds in `2s` or `1h`, and otherwise never. */
export function span(text) {
  const [, amount, unit] = /^(\d+)([sh])$/.exec(text ?? '') ?? [];
  return unit ? amount * { s: 1000, h: 3_600_000 }[unit] : Infinity;
}

/** The states of a life that may have been in force between a time and a version. Undefined stands for its absence. */
export function statesSince(life, time, version) {
  const { states, goneAt } = life;
  const there = states.filter(
    (state, at) => state.version < version && state.version !== goneAt && (states[at + 1]?.seenAt ?? Infinity) >= time,
  );
  const wasAbsent = states[0].seenAt >= time || states[0].version >= version || goneAt < version;
  return wasAbsent ? [...there, undefined] : there;
}

/** How old what the service has only from its watches may have been at this time. */
export function cachedSince({ lags }, time) {
  const open = lags.filter(({ from, to = Infinity }) => from <= time && to >= time - WATCH_LAG_MS);
  return Math.min(time, ...open.map(({ from }) => from)) - WATCH_LAG_MS;
}

/** Each way that live reads since a time may have found an object's owners, nearest first, and then its Namespace. */
export function viewsOf(record, state, time, version) {
  if (state.kind === 'Namespace') return [[state]];
  const owner = record.lives.get(state.controller ?? state.owners[0]);
  const distinct = (life) =>
    new Map(
      statesSince(life, time, version).map((each) => [
        each && JSON.stringify([each.labels, each.annotations, each.owners]),
        each,
      ]),
    ).values();
  const namespaces = [...distinct(namespaceOf(record))].filter(Boolean);
  const above = [...(owner ? distinct(owner) : [undefined])].flatMap((each) =>
    each ? viewsOf(record, each, time, version) : namespaces.map((namespace) => [namespace]),
  );
  return above.map((view) => [state, ...view]);
}

/** The most specific value in a view, and how far up it is set. */
export function inherited(view, key) {
  const level = view.findIndex((state) => settingOn(state, key) !== undefined);
  return level < 0 ? { level: Infinity } : { level, text: settingOn(view[level], key) };
}

/** What would go with this life, by `stateOf` each other one, which may leave it out. */
export function goingWith(record, life, stateOf) {
  const others = all(record, (each) => each !== life && stateOf(each));
  if (life.kind === 'Namespace') return others;
  const owned = others.filter((each) => stateOf(each).owners.join() === life.uid);
  return owned.flatMap((each) => [each, ...goingWith(record, each, stateOf)]);
}
