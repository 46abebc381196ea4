import { formatDuration, NEVER, SECOND } from '../../base/duration.js';
import { count, nameOf, shorten } from '../../base/text.js';
import { formatTime } from '../../base/time.js';
import { FINALIZER } from '../../model/names.js';
import type { ObjectIndex } from '../../model/object-index.js';
import {
  isFinished,
  isPod,
  isTerminating,
  kubectl,
  type Node,
  type Pod,
  type KubeObject,
} from '../../model/objects.js';
import { holdsCopiedSettings, resolve, type Scope } from '../../model/scope.js';
import { KEYS } from '../../model/settings.js';
import { stopsHoldingAt } from './teardown.js';

const PODS_NAMED = 3;
/** How long after the grace period a healthy kubelet may still take to remove a pod. */
const STOPPING_MS = 10 * SECOND;

/** The command that ends a parent's wait. No annotation is read from a ReplicaSet that a Deployment made. */
export function stopWaiting(parent: KubeObject): string[] {
  const release = JSON.stringify({ metadata: { '$deleteFromPrimitiveList/finalizers': [FINALIZER] } });
  return holdsCopiedSettings(parent)
    ? kubectl(parent, 'patch', nameOf(parent), '--patch', release)
    : kubectl(parent, 'annotate', nameOf(parent), '--overwrite', `${KEYS['teardown-timeout']}=1s`);
}

/** A pod that is still there when a healthy kubelet would have removed it. */
export function isOverdue(holder: KubeObject, now: number): boolean {
  return isPod(holder) && (holder.deletedAt ?? NEVER) + STOPPING_MS <= now;
}

/** The taint has Kubernetes remove the node's pods and detach its volumes, without knowing that they have stopped. */
export function adviceOnDeadNode(nodeName: string): string {
  const taint = `kubectl taint node ${nodeName} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute`;
  return `If the node is dead, first make sure that the machine is powered off, not just cut off, or its pods may run twice and corrupt their volumes. Then: ${taint} (take it off if the node returns)`;
}

/** Why a due parent is still there. */
export function describeWait(
  parent: KubeObject,
  tree: readonly KubeObject[],
  index: ObjectIndex,
  now: number,
  knowsNodes = true,
): string {
  const pods = tree.filter(isPod);
  const holders = pods.length > 0 ? pods : tree;
  if (holders.length === 0) return 'Waiting until its controller can no longer be creating pods.';

  // Those that will not go by themselves come first.
  const named = holders
    .map((holder) => ({ name: holder.name, ...holdUp(holder, index, now, knowsNodes) }))
    .sort((a, b) => Number(b.stuck) - Number(a.stuck) || (a.name < b.name ? -1 : 1))
    .slice(0, PODS_NAMED)
    .map(({ text }) => text);
  const more = holders.length > named.length ? `; and ${holders.length - named.length} more` : '';
  const what = count(holders.length, pods.length > 0 ? 'pod' : 'dependent');
  const dead = pods.find((pod) => isOverdue(pod, now) && nodeOf(pod, index)?.reporting === false)?.nodeName;
  const advice = dead ? ` ${adviceOnDeadNode(dead)}.` : '';
  // An Event has room for 1,024 characters, and the ways out come last.
  return `Waiting for ${what}: ${shorten(named.join('; '), dead ? 300 : 600)}${more}.${advice}`;
}

function holdUp(
  holder: KubeObject,
  index: ObjectIndex,
  now: number,
  knowsNodes: boolean,
): { text: string; stuck: boolean } {
  const say = (cause: string, stuck: boolean): { text: string; stuck: boolean } => ({
    text: `${nameOf(holder)} ${cause}`,
    stuck,
  });
  const finalizers = holder.finalizers.filter((name) => name !== FINALIZER).join(', ');
  const heldByFinalizer = say(`is held by the finalizer ${finalizers}`, true);

  if (!isTerminating(holder)) {
    const owner = holder.ownerReferences.map(({ uid }) => index.get(uid)).find((each) => each !== undefined);
    const others = owner?.finalizers.filter((name) => name !== FINALIZER).join(', ');
    if (owner && others) return say(`stays until ${nameOf(owner)} is free of the finalizer ${others}`, true);
    return say(owner ? 'is not deleted yet' : 'has lost its owner and is left to the garbage collector', false);
  }
  if (!isPod(holder)) return finalizers ? heldByFinalizer : say('is terminating', false);
  const until = stopsHoldingAt(holder);
  if (until < NEVER)
    return say(`is held by the finalizer ${finalizers}, and waited for until ${formatTime(until)}`, true);
  if (finalizers && (holder.forceDeleted || isFinished(holder))) return heldByFinalizer;
  return knowsNodes ? say(...nodeHoldUp(holder, index, now)) : say('is terminating', false);
}

function nodeOf({ nodeName = '' }: Pod, index: ObjectIndex): Node | undefined {
  return index.find('Node', '', nodeName) as Node | undefined;
}

function nodeHoldUp(pod: Pod, index: ObjectIndex, now: number): [cause: string, stuck: boolean] {
  const nodeName = pod.nodeName ?? '';
  const node = nodeOf(pod, index);
  if (!node) return [`is on node ${nodeName}, which no longer exists`, true];
  if (!node.reporting) return [`is on node ${nodeName}, whose kubelet is silent`, true];
  if (!isOverdue(pod, now)) return [`is in its grace period until ${formatTime(pod.deletedAt ?? 0)}`, false];
  return [`is past its grace period, and node ${nodeName} has not stopped it`, true];
}

export function describeAuditedTeardown(parent: KubeObject, tree: readonly KubeObject[]): string {
  const pods = tree.filter(isPod).length;
  const left = pods > 0 ? ` (${count(pods, 'pod')} left when it was deleted)` : '';
  return `Audit: ${nameOf(parent)} would have been held until its pods were gone${left}.`;
}

export function describeTimeout(scope: Scope, tree: readonly KubeObject[]): string {
  const timeout = formatDuration(resolve(scope, 'teardown-timeout').value ?? NEVER);
  return `Removed our finalizer from ${nameOf(scope.object)} with ${podsLeft(tree.filter(isPod))}, because its teardown-timeout of ${timeout} is over.`;
}

export function describeLeftBehind(parent: KubeObject, pods: readonly KubeObject[]): string {
  const finalizers = shorten([...new Set(pods.flatMap((pod) => pod.finalizers))].join(', '), 300);
  return `Removed our finalizer from ${nameOf(parent)} with ${podsLeft(pods)}. Nothing there can be running, and only the finalizer ${finalizers} keeps it.`;
}

function podsLeft(pods: readonly KubeObject[]): string {
  const names = pods.slice(0, PODS_NAMED).map(nameOf).join(', ');
  return `${count(pods.length, 'pod')} left${names && ` (${names}${pods.length > PODS_NAMED ? ', ...' : ''})`}`;
}

export function describeRefusal(parent: KubeObject, refusal: string): string {
  const wayOut = `It stays until that lets ${FINALIZER} be removed, by us or by hand; we keep trying.`;
  return `The update that would remove our finalizer from ${nameOf(parent)} is refused: ${shorten(refusal, 700).replace(/\.$/, '')}. ${wayOut}`;
}
