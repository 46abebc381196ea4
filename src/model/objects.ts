import { isParentKind, type Kind, type ParentKind } from './kinds.js';
import { FINALIZER, FOREGROUND, FOREIGN_ANNOTATIONS, ORPHAN } from './names.js';
import type { Profile } from './profiles.js';
import type { Provenance } from './provenance.js';

export type Strings = Readonly<Record<string, string>>;

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
  readonly blockOwnerDeletion?: boolean;
}

/** What the decisions need of an object, and all that the cache keeps of it. Times are milliseconds since the epoch. */
export interface KubeObject {
  readonly kind: Kind;
  readonly namespace: string;
  /** Empty, like `uid`, while an object that is being created has none yet. */
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly createdAt: number | undefined;
  readonly deletedAt: number | undefined;
  readonly provenance: Provenance | undefined;
  /** For a pod or parent: what it refers to, as `needsOf` spells it. */
  readonly needs: readonly string[] | undefined;
  /** Only the keys that we read. Undefined when the object has no such map, which a JSON patch must know. */
  readonly labels: Strings | undefined;
  readonly annotations: Strings | undefined;
  readonly finalizers: readonly string[];
  readonly ownerReferences: readonly OwnerReference[];
  /** Of a Namespace, from `withProfile`. Null if its label names one that the service does not have. */
  readonly profile?: Profile | null;
}

/** The namespace of a cluster-scoped object is ''. */
export type ObjectName = Pick<KubeObject, 'kind' | 'namespace' | 'name'>;

export interface Parent extends KubeObject {
  readonly kind: ParentKind;
  /** Its controller has acted on the newest generation. */
  readonly observed: boolean;
  readonly isScaledToZero: boolean;
  /** A Job that is complete or has failed. */
  readonly finished: boolean;
  /** Its `scratch` label may be a copy of its pod template's. */
  readonly copiesScratchLabel: boolean;
  /** A client can type into a container of its template. */
  readonly stdin: boolean;
}

export interface Node extends KubeObject {
  readonly kind: 'Node';
  /** Its kubelet is reporting, though perhaps that the node is unwell. */
  readonly reporting: boolean;
  /** When its Ready condition last changed, or 0. */
  readonly changedAt: number;
}

export interface Pod extends KubeObject {
  readonly kind: 'Pod';
  readonly nodeName: string | undefined;
  readonly phase: string;
  /** What it requests, in units that make small whole numbers, which cost no memory of their own. */
  readonly milliCpu: number;
  readonly memoryKiB: number;
  readonly restartsAlways: boolean;
  /** How many of its containers are running, of any sort, and when one last started. */
  readonly running: number;
  readonly lastStartAt: number | undefined;
  /** Its spec is known, and has no ordinary init container. */
  readonly lacksInit: boolean;
  /** A client can type into one of its containers. */
  readonly stdin: boolean;
  /** Its only container has a terminal, and nobody chose its grace period or gave it a `preStop` hook. */
  readonly isTerminal: boolean;
  /** It bears the write with which we fail a pod: `activeDeadlineSeconds` of 1, or our reason in its status. */
  readonly cutShort: boolean;
  readonly forceDeleted: boolean;
  /** Its kubelet has reported it ended. The cluster and we fail a pod too, without knowing that it has stopped. */
  readonly stopped: boolean;
  /** We failed it because its node is gone. */
  readonly stranded: boolean;
  /** The reason in our deadline condition, if the pod has it. */
  readonly reportedFor: string | undefined;
  /** For a finished pod, where its status tells. */
  readonly endedAt: number | undefined;
  /** For a Failed pod. */
  readonly ending: Ending | undefined;
  /** For a Pending pod. */
  readonly startup: Startup | undefined;
}

export interface Ending {
  /** What ended it from outside, such as `Evicted`. */
  readonly reason: string | undefined;
  /** The message and time of our deadline condition. */
  readonly reportSays: string | undefined;
  readonly reportedAt: number | undefined;
}

export interface Startup {
  readonly gated: boolean;
  /** The ordinary init container that is on its first run. */
  readonly initRun: { readonly name: string; readonly since: number | undefined } | undefined;
  /** A main container has started at some time. */
  readonly partlyRun: boolean;
  /** Every main container has started at some time. */
  readonly hasRun: boolean;
  /** A kubelet has taken the pod up. */
  readonly accepted: boolean;
  /** The last progress that the status shows, or 0. */
  readonly progressAt: number;
  /** Of all its containers, for comparing. */
  readonly images: string;
  /** The last write by a client that owns an image field, or 0. */
  readonly imageWrittenAt: number;
  /** The controller's last write to the pod, if it is the one that wrote `last-progress`, or 0. */
  readonly anchoredAt: number;
  readonly schedulerSays: string | undefined;
  /** Unless it is the default one. */
  readonly scheduler: string | undefined;
  /** The group of pods that are scheduled together or not at all. */
  readonly gang: string | undefined;
  /** The ResourceClaims that it needs, or their templates where they are not made yet, as kubectl names them. */
  readonly claims: readonly string[];
  /** The message of the whole status, where a virtual kubelet puts its provider's error. */
  readonly nodeSays: string | undefined;
  /** The message of our deadline condition. */
  readonly reportSays: string | undefined;
  readonly blocked: readonly BlockedContainer[];
}

/** A container that the pod is waiting for, in the kubelet's words. */
export interface BlockedContainer {
  readonly name: string;
  readonly image: string;
  readonly init: boolean;
  readonly hasPostStart: boolean;
  readonly reason: string;
  readonly message: string;
  readonly restarts: number;
  readonly lastExitCode: number | undefined;
}

export function isPod(object: KubeObject): object is Pod {
  return object.kind === 'Pod';
}

export function isParent(object: KubeObject): object is Parent {
  return isParentKind(object.kind);
}

export function isFinished(pod: Pod): boolean {
  return pod.phase === 'Succeeded' || pod.phase === 'Failed';
}

/** Anything but a finished pod or Job. */
export function isLive(object: KubeObject): boolean {
  return !(isPod(object) ? isFinished(object) : isParent(object) && object.finished);
}

export function nodeNamed(name: string): ObjectName {
  return { kind: 'Node', namespace: '', name };
}

/** The namespace whose mode and settings govern it, which for a Namespace is itself. */
export function namespaceOf({ kind, namespace, name }: ObjectName): string {
  return kind === 'Namespace' ? name : namespace;
}

export function isMirror(object: KubeObject): boolean {
  return object.kind === 'Pod' && object.annotations?.[FOREIGN_ANNOTATIONS.mirror] !== undefined;
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.ownerReferences.find((reference) => reference.controller);
}

export function isTerminating(object: KubeObject): boolean {
  return object.deletedAt !== undefined;
}

/** A restore of etcd has undone its delete, or the finish of a pod or Job. Other kinds' conditions may come and go. */
export function isRevived(before: KubeObject | undefined, after: KubeObject): boolean {
  if (!before) return false;
  const finishesOnce = isPod(after) || after.kind === 'Job';
  return (isTerminating(before) && !isTerminating(after)) || (finishesOnce && !isLive(before) && isLive(after));
}

export function hasOurFinalizer(object: KubeObject): boolean {
  return object.finalizers.includes(FINALIZER);
}

/** It is terminating, and other tools' finalizers are done: nothing but its dependents keeps it. */
export function isReadyForTeardown(object: KubeObject): boolean {
  return isTerminating(object) && object.finalizers.every((name) => name === FINALIZER || name === FOREGROUND);
}

/** How to delete a parent so that its pods go first, or stay if it asks for that. */
export function propagationFor(parent: KubeObject): 'Orphan' | 'Background' | 'Foreground' {
  if (parent.finalizers.includes(ORPHAN)) return 'Orphan';
  // Foreground keeps the order where we do not, but would take the pods from under another tool's finalizer.
  return parent.finalizers.some((name) => name !== FOREGROUND) ? 'Background' : 'Foreground';
}

export interface PodEvent {
  readonly reason?: string;
  readonly message?: string;
  /** The container that it is about. */
  readonly container?: string;
  /** When it was first stored, by the API server's clock. */
  readonly firstAt?: number;
  /** When it last happened, by its reporter's clock. */
  readonly lastAt?: number;
}

export function kubectl({ kind, namespace }: KubeObject, verb: string, ...rest: readonly string[]): string[] {
  return ['kubectl', verb, ...(kind === 'Namespace' ? [] : ['-n', namespace]), ...rest];
}

/** A deploy tool manages it, or has been asked to keep it. */
export function isLookedAfter({ provenance }: KubeObject): boolean {
  return provenance !== undefined && (provenance.isApplied || provenance.keepMark !== undefined);
}
