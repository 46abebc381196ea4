// What becomes of an object, as its user would find out. `ns` is from `cluster.namespace`.
import { randomBytes } from 'node:crypto';
import { DEADLINE_CONDITION, PREFIX } from '#dist/src/model/names.js';
import { configMap, pod } from './builders.js';
import { ours } from './policy-cases.js';
import { waitFor } from './wait-for.js';

const PATIENTLY = { timeout: 120_000 };

/** A pod spec that fits no node. */
export const NOWHERE = { nodeSelector: { disk: 'none' } };

export { ours };

/** A builder's options, with these settings. */
export const set = (settings, more) => ({ annotations: ours(settings), ...more });

export const annotate = (ns, kind, name, entries) => ns.patch(kind, name, { metadata: { annotations: ours(entries) } });

export const markOf = ({ metadata }, key) => metadata.annotations?.[PREFIX + key];

export const conditionOf = ({ status }, type = DEADLINE_CONDITION) =>
  status.conditions?.find((condition) => condition.type === type);

export const eventually = (description, check, options) => waitFor(description, check, { ...PATIENTLY, ...options });

/** Waits until an object passes `check`, and gives it. */
export function once(ns, kind, name, check = () => true, options = {}) {
  const passing = async () => {
    const object = await ns.get(kind, name);
    return object && check(object) && object;
  };
  return eventually(`${kind} ${name}: ${check}`, passing, options);
}

export const inPhase = (ns, name, phase, options) =>
  once(ns, 'Pod', name, ({ status }) => status.phase === phase, options);

export const gone = (ns, kind, name) => eventually(`${kind} ${name} to go`, async () => !(await ns.get(kind, name)));

export async function isLive(ns, kind, name) {
  const object = await ns.get(kind, name);
  return object !== undefined && !object.metadata.deletionTimestamp;
}

export const firstPodOf = (ns, app) =>
  eventually(`a pod of ${app}`, async () => (await ns.list('Pod', { labelSelector: `app=${app}` }))[0]);

export const eventsOn = (ns, name, reason) =>
  ns.list('Event', { fieldSelector: `involvedObject.name=${name},reason=${reason}` });

/** Waits for an Event with this reason on the object of this name. */
export function eventOn(ns, name, reason, pattern = /./) {
  const find = async () => (await eventsOn(ns, name, reason)).find(({ message }) => pattern.test(message));
  return eventually(`the Event ${reason} on ${name}, matching ${pattern}`, find);
}

/** Resolves once the service has made both its writes for a new object with a `ttl` that is further off than a notice. */
export async function takenNoteOf(ns, kind, name) {
  await eventOn(ns, name, 'TtlSet');
  await once(ns, kind, name, (each) => markOf(each, 'terms'));
}

/**
 * Resolves once the service's watch of this kind has caught up with every write made so far. A watch keeps its order,
 * and an object with a `ttl` gets an Event when it arrives.
 */
export async function watchCaughtUp(cluster, build) {
  const ns = await cluster.namespace({ mode: 'enforce' });
  await ns.create(build('marker', { replicas: 0, annotations: ours({ ttl: '1h' }) }));
  await eventOn(ns, 'marker', 'TtlSet');
}

/** The seconds that, counted from an object's creation, end shortly. No guess at how slow this machine is. */
export const secondsEndingSoon = ({ metadata }, ahead = 3) =>
  Math.ceil((Date.now() - Date.parse(metadata.creationTimestamp)) / 1000) + ahead;

/**
 * Resolves once the service has acted on a deadline that lay `seconds` ahead, in an enforced namespace. What was due
 * before that and is still there was left on purpose.
 */
export async function laterDeadline(ns, seconds) {
  const name = `control-${randomBytes(3).toString('hex')}`;
  const annotations = ours({ 'pending-timeout': `${seconds}s`, 'pending-action': 'fail' });
  await ns.create(pod(name, { annotations, podSpec: NOWHERE }));
  await eventOn(ns, name, 'PendingDeadlineExceeded');
}

/** The garbage collector orphans only what it has seen. Once a later ConfigMap has gone, it has seen those before. */
export async function untilCollectorSawConfigMaps(ns) {
  const nobody = { apiVersion: 'v1', kind: 'ConfigMap', name: 'nobody', uid: 'never-existed' };
  await ns.create(configMap('garbage', { ownerReferences: [nobody] }));
  await gone(ns, 'ConfigMap', 'garbage');
}
