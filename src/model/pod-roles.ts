import { isWorkloadKind } from './kinds.js';
import { FOREIGN_ANNOTATIONS, FOREIGN_LABELS, LABELS } from './names.js';
import { controllerOf, isParent, type Pod, type KubeObject } from './objects.js';
import { isObjectName } from './owner-name.js';

/** A ReplicaSet or ReplicationController, and the parent that it is named after. */
export interface PodRollout {
  readonly uid: string;
  readonly of: 'Deployment' | 'DeploymentConfig';
  readonly name: string;
}

/** What a pod itself tells of its rollout, which may have vanished. */
export function rolloutOf(pod: KubeObject): PodRollout | undefined {
  const { labels, annotations, ownerReferences } = pod;
  // A deployer's reference, and a hook's, has no flag.
  const owner = controllerOf(pod) ?? ownerReferences.find(({ name }) => name === labels?.[FOREIGN_LABELS.deployerFor]);
  const hash = labels?.[FOREIGN_LABELS.templateHash];
  if (hash && owner?.kind === 'ReplicaSet' && owner.name.endsWith(`-${hash}`)) {
    return { uid: owner.uid, of: 'Deployment', name: owner.name.slice(0, -hash.length - 1) };
  }
  const name = labels?.[FOREIGN_LABELS.rolloutConfig] ?? annotations?.[FOREIGN_ANNOTATIONS.rolloutConfig];
  const isNumbered = name && owner?.kind === 'ReplicationController' && owner.name.replace(/-\d+$/, '') === name;
  return isNumbered ? { uid: owner.uid, of: 'DeploymentConfig', name } : undefined;
}

/** We made the write that fails it. Only its phase says whether its kubelet has obeyed. */
export function wasFailedByUs(pod: Pod): boolean {
  return pod.reportedFor !== undefined && pod.cutShort;
}

/** What someone who means to keep a pod may set the label to, in place of removing it. */
export const NOT_SCRATCH = /^(false|no|off|never|0)$/i;

/** A custom parent cannot: its use would have to be written on it. */
export function mayBeScratch({ kind }: KubeObject): boolean {
  return isWorkloadKind(kind);
}

export function hasScratchLabel(object: KubeObject): boolean {
  const value = object.labels?.[LABELS.scratch];
  if (value === undefined || NOT_SCRATCH.test(value)) return false;
  return mayBeScratch(object) && !(isParent(object) && object.copiesScratchLabel);
}

export function isScratch(object: KubeObject): boolean {
  return object.kind === 'Pod' && object.ownerReferences.length === 0 && hasScratchLabel(object);
}

/** A deployer pod's rollout (a ReplicationController) and DeploymentConfig, by name. */
export interface Deployer {
  readonly rollout: string;
  readonly config: string;
}

export function exclusiveKeyOf(pod: KubeObject): string | undefined {
  const key = pod.labels?.[LABELS.exclusive];
  // The key goes into a label selector. The API server has checked it, unless the review is forged.
  return key && /^[\w.-]{1,63}$/.test(key) ? key : undefined;
}

/** Undefined for a hook pod, and for marks that are missing or do not agree. */
export function deployerOf({ labels, annotations }: KubeObject): Deployer | undefined {
  const rollout = labels?.[FOREIGN_LABELS.deployerFor];
  if (!rollout || labels[FOREIGN_LABELS.hookType] !== undefined) return undefined;
  const config = annotations?.[FOREIGN_ANNOTATIONS.rolloutConfig] ?? '';
  const agree = annotations?.[FOREIGN_ANNOTATIONS.rollout] === rollout && isObjectName(rollout) && isObjectName(config);
  return agree ? { rollout, config } : undefined;
}

/** What a pod must be the only live one of, in words. */
export function claimGroupOf(pod: KubeObject): string | undefined {
  const key = exclusiveKeyOf(pod);
  const deployer = deployerOf(pod);
  return key ? describeExclusive(key) : deployer && describeDeployers(deployer);
}

export function describeExclusive(key: string): string {
  return `pod with ${LABELS.exclusive}=${key}`;
}

export function describeDeployers({ config }: Deployer): string {
  return `deployer pod of deploymentconfig/${config}`;
}
