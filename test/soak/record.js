// How the oracle reads what `play` leaves. Nothing here, or in the files that import it for the oracle, is the product's.
//   lives        from the history, by UID
//   lost         the same for the history that a restore undid
//   writes       the service's deletes, fails and sleeps that succeeded: `{ action, uid, version, at, since }`
//   requests     users' writes: `{ verb, kind, name, from, to, version, refusal }`
//   lags         when a watch was held back: `{ from, to }`
//   absences     when a replica was down or cut off, or none led: `{ from, to }`
//   faults       when a request of the service was disturbed: `{ from, to }`
//   resets       the times at which a replica's connections were reset
//   met          what its wave has met: `outage`, `backup`, `restore`, `jump`
//   the rest     what users did: `birth`, `orphaned`, `node`, `pauses`, `approvals`, `sessions`, `creators`
// Times are the test's, but for the ends of lifetimes, which are the cluster's. They differ after a jump.

export const PREFIX = 'kube-tether.io/';
export const MODE = `${PREFIX}mode`;
export const ASLEEP = `${PREFIX}asleep`;
export const PROFILE = `${PREFIX}profile`;
export const EXCLUSIVE = `${PREFIX}exclusive`;
export const SCRATCH = `${PREFIX}scratch`;
export const DEPLOYER_FOR = 'openshift.io/deployer-pod-for.name';
export const FINALIZER = `${PREFIX}teardown`;

/** The duration that a run sets when it wants to see the end, and the service's `--node-quarantine`. */
export const SHORT = { text: '2s', ms: 2000 };
/** The service's `--expiry-notice`. */
export const NOTICE = { text: '4s', ms: 4000 };
/** How far a watch may be behind with no fault on it. */
export const WATCH_LAG_MS = 8000;
/** The service knows the cluster's time only to the second. */
export const CLOCK_MS = 1000;
/** The API server picks its webhooks by a cached copy of the namespace. */
export const OPT_IN_MS = 5000;

export const newRecord = (name, lives) => ({
  name,
  lives,
  node: { name },
  orphaned: new Set(),
  freed: new Set(),
  creators: new Map(),
  met: {},
  ...{
    writes: [],
    requests: [],
    lags: [],
    absences: [],
    faults: [],
    resets: [],
    pauses: [],
    approvals: [],
    sessions: [],
  },
});

export const nameOf = ({ kind, name }) => `${kind}/${name}`;
export const spelled = (life) => nameOf(life).toLowerCase();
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

/** With a Namespace's profile. What a Deployment copied to its ReplicaSet does not count, even once that is orphaned. */
export function settingOn({ kind, annotations, profile }, key) {
  const isCopy = kind === 'ReplicaSet' && 'deployment.kubernetes.io/revision' in annotations;
  return isCopy ? undefined : (annotations[PREFIX + key] ?? profile?.settings[key]);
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

export const clusterTime = ({ met: { jump } }, time) => (time >= jump?.at ? time + jump.ms : time);

export const overlapping = (spans, start, end) => spans.filter(({ from, to = Infinity }) => from <= end && to >= start);

/** A version that comes after all that the history had seen by this time. */
export function versionAt(record, time) {
  const seen = all(record).flatMap(({ states }) => states.filter(({ seenAt }) => seenAt <= time));
  return Math.max(0, ...seen.map(({ version }) => version)) + 0.1;
}

/** How old what the service has only from its watches may have been at this time. */
export function cachedSince({ lags, met: { backup = [], restore = [] } }, time) {
  const open = overlapping(lags.concat(backup, restore), time - WATCH_LAG_MS, time);
  return Math.min(time, ...open.map(({ from }) => from)) - WATCH_LAG_MS;
}

/** When a leader may have been unable to see a change, or to write down that it had. */
export const troubles = ({ lags, absences, faults }) => [...lags, ...absences, ...faults];

/** By this time a leader has surely seen, and written down, one of the states since the time that this gives. */
export function seenSince(record, time) {
  const began = Math.min(...overlapping(troubles(record), time - WATCH_LAG_MS, time).map(({ from }) => from));
  return began < time ? seenSince(record, began) : time - WATCH_LAG_MS;
}

/** Each way that live reads since a time may have found an object's owners, nearest first, and then its Namespace. */
export function viewsOf(record, state, time, version) {
  if (state.kind === 'Namespace') return [[state]];
  const owner = record.lives.get(state.controller ?? state.owners[0]);
  const distinct = (life) =>
    new Map(
      statesSince(life, time, version).map((each) => [
        each && JSON.stringify([each.labels, each.annotations, each.owners, each.profile]),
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
