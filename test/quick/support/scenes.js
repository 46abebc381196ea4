// What the quick tests put into a memory cluster, and what they ask of it afterwards.
import { formatTime } from '#dist/src/base/time.js';
import { PAUSE_MAP } from '#dist/src/features/brake/pause.js';
import { NAME } from '#dist/src/model/names.js';
import { ours } from '../../support/policy-cases.js';
import { waitFor } from '../../support/wait-for.js';
import { memoryCluster } from './memory-cluster.js';

const secondsAgo = (seconds) => formatTime(Date.now() - seconds * 1000);
const DAY_OLD = secondsAgo(86_400);

export const KEPT = { 'keep-until': 'forever' };
export const OVERDUE = { ttl: '1h' };

export const until = (what, check) => waitFor(what, check, { timeout: 20_000, interval: 10 });

/** A cluster with one node, in which everything is a day old and, unless it says otherwise, in the namespace `team`. */
export function scene() {
  const cluster = memoryCluster();

  function add(kind, name, settings = {}, { metadata, ...rest } = {}) {
    const namespace = kind === 'Namespace' || kind === 'Node' ? undefined : 'team';
    const own = { name, namespace, creationTimestamp: DAY_OLD, annotations: ours(settings), ...metadata };
    return cluster.put({ kind, metadata: own, ...rest });
  }
  function namespace(settings, { name = 'team', mode = 'enforce' } = {}) {
    return add('Namespace', name, { 'expiry-notice': '1s', ...settings }, { metadata: { labels: ours({ mode }) } });
  }
  function pod(name, settings, { spec, status, metadata } = {}) {
    const whole = { nodeName: 'node', containers: [{ name: 'main' }], ...spec };
    return add('Pod', name, settings, { metadata, spec: whole, status: { phase: 'Running', ...status } });
  }
  const isGone = ({ kind, metadata }) => !cluster.get(kind, metadata);
  function hasEnded(object) {
    const { spec, status } = cluster.get(object.kind, object.metadata) ?? {};
    return isGone(object) || status?.phase === 'Failed' || spec?.activeDeadlineSeconds !== undefined;
  }
  const eventOn = ({ metadata }, reason) =>
    cluster.all('Event').findLast((each) => each.involvedObject.uid === metadata.uid && each.reason === reason);

  add('Node', 'node', {}, { status: { conditions: [{ type: 'Ready', status: 'True' }] } });
  namespace({}, { name: 'control' });
  let controls = 0;

  return {
    ...cluster,
    cluster,
    add,
    namespace,
    pod,
    isGone,
    hasEnded,
    eventOn,

    /** A pod that has waited for a node since its creation. */
    unscheduled: (name, settings, metadata) =>
      pod(
        name,
        { 'last-progress': DAY_OLD, ...settings },
        { metadata, spec: { nodeName: undefined }, status: { phase: 'Pending' } },
      ),

    /** One that its kubelet took up a minute ago, with a deadline that is about to pass. */
    stuckOnNode(name, settings) {
      const status = { phase: 'Pending', startTime: secondsAgo(60) };
      return pod(name, { 'pending-timeout': '61s', 'last-progress': status.startTime, ...settings }, { status });
    },

    pause: () => add('ConfigMap', PAUSE_MAP, {}, { metadata: { namespace: NAME }, data: { 'namespace.team': '{}' } }),

    /** 'ended' once the object is deleted or failed, or else the message of its Event with this reason. */
    fateOf: (object, reason = 'WaitingToSee') =>
      until(`the fate of ${object.metadata.name}`, () =>
        hasEnded(object) ? 'ended' : eventOn(object, reason)?.message,
      ),

    /** Resolves once a delete that was due later has been made. What is still there was left on purpose. */
    async laterDelete(seconds = 1) {
      const ttl = formatTime(Date.now() + seconds * 1000);
      const control = pod(`control-${controls++}`, { ttl }, { metadata: { namespace: 'control' } });
      await until('the control to go', () => isGone(control));
    },
  };
}

/** The options for an object with this owner. */
export function ownedBy({ kind, metadata: { name, uid } }, apiVersion, controller = false) {
  return { metadata: { ownerReferences: [{ apiVersion, kind, name, uid, controller }] } };
}

/** A promise, with the function that resolves it. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: () => open() });
}
