// The promises about order: pods go before their parent, and one at a time.
import * as read from './record.js';

const { all, deletionOf, enforces, EXCLUSIVE, hasEnded, isHeld, isParent, isPod, last, nameOf, namespaceOf } = read;
const { OPT_IN_MS, settingOn, stateBefore, statesSince } = read;

/** The service's default `--settle`, less what two watches may differ by. */
const SETTLE_MS = 2500;

export function outOfOrder(record) {
  return all(record, (life) => isParent(life) && life.goneAt && wasPromised(life, record)).flatMap((parent) =>
    podsOwedTo(parent, parent, record)
      .filter((pod) => !(pod.goneAt < parent.goneAt))
      .map((pod) => `order: ${nameOf(pod)} outlived ${nameOf(parent)}, which went at ${parent.goneAt}`),
  );
}

/** The API server overlooks a finalizer that is added while it handles a delete. The object is then never terminating. */
function wasHeld(life) {
  const deletion = deletionOf(life);
  return deletion?.terminating && isHeld(stateBefore(life, deletion.version));
}

/** It bore the finalizer when it was deleted, nobody orphaned its pods, and the mode stayed `enforce`. */
function wasPromised(parent, record) {
  const { version } = deletionOf(parent);
  const { states } = namespaceOf(record);
  const during = states.filter((each, at) => each.version < parent.goneAt && !(states[at + 1]?.version < version));
  const ofDeployment = parent.kind === 'ReplicaSet' && last(parent).controller !== undefined;
  return wasHeld(parent) && during.every(enforces) && !record.orphaned.has(parent.uid) && !ofDeployment;
}

/** It was let go no sooner than a `teardown-timeout` on it or above it allows, counted from the first deletion there. */
function timedOut(life, record) {
  const ownersOf = (each) => (each ? [each, ...ownersOf(record.lives.get(last(each).owners[0]))] : []);
  const states = ownersOf(life).flatMap((each) => each.states);
  const timeout = Math.min(...states.map((state) => read.span(settingOn(state, 'teardown-timeout'))));
  const release = life.states.find((state) => state.terminating && !isHeld(state)) ?? last(life);
  return (
    read.clusterTime(record, release.seenAt) >=
    Math.min(...states.map(({ deletedAt }) => deletedAt || Infinity)) + timeout
  );
}

/** The pods below `owner` that `top` has to wait for. The exceptions are the limits that the manual states. */
function podsOwedTo(top, owner, record) {
  if (!isParent(owner) || record.freed.has(owner.uid) || timedOut(owner, record)) return [];
  const deletion = deletionOf(owner);
  const held = deletion?.terminating && isHeld(deletion);
  // Only a Deployment can tell its pods once the child between them is gone.
  const lost = owner !== top && owner.goneAt && (!held || deletion.version < deletionOf(top).version);
  if (lost && !(top.kind === 'Deployment' && last(owner).controller === top.uid)) return [];

  const givesSign = held && !lost && /^(Deployment|ReplicaSet|StatefulSet)$/.test(owner.kind);
  const isRollout = owner.kind === 'ReplicationController' && last(owner).controller !== undefined;
  const isFenced = (life) =>
    givesSign ||
    (held && owner.kind === 'ReplicationController' && !isRollout) ||
    life.states[0].seenAt < (deletion?.seenAt ?? Infinity) + SETTLE_MS ||
    life.name === 'straggler';
  // An `owner` may be bound late, and a parent that is tied by one is known only from the cache.
  const isBound = (life) => {
    const { version, seenAt } = deletionOf(top);
    const states = statesSince(life, isPod(life) ? seenAt : read.cachedSince(record, seenAt), version);
    return !settingOn(last(life), 'owner') || (states.length > 0 && states.every((state) => state?.owners.length > 0));
  };
  return all(record, (life) => last(life).owners.includes(owner.uid) && isFenced(life) && isBound(life)).flatMap(
    (life) => (isPod(life) ? [life] : podsOwedTo(top, life, record)),
  );
}

export function twoAtATime(record) {
  const pods = all(record, (life) => isPod(life) && EXCLUSIVE in last(life).labels);
  const endOf = (life) => life.states.find(hasEnded)?.version ?? life.goneAt ?? Infinity;
  const wasGuarded = ({ version, seenAt }) =>
    statesSince(namespaceOf(record), seenAt - OPT_IN_MS, version).every((state) => !state || enforces(state));
  return pods.flatMap((later) => {
    const [born] = later.states;
    const rivals = pods.filter((each) => each.states[0].version < born.version && born.version < endOf(each));
    return wasGuarded(born) ? rivals.map((each) => `exclusive: ${nameOf(later)} was live beside ${nameOf(each)}`) : [];
  });
}
