import { nameOf, quote } from '../../base/text.js';
import { type Admission, deny, type Verdict, warn } from '../../model/admission.js';
import { FOREIGN_ANNOTATIONS, LABELS } from '../../model/names.js';
import { controllerOf, isFinished, isPod, isTerminating, type Pod, type KubeObject } from '../../model/objects.js';
import { claimGroupOf, deployerOf, exclusiveKeyOf } from '../../model/pod-roles.js';
import type { RawObject, RawParent } from '../../model/raw.js';

const PHASE_ORDER = ['New', 'Pending', 'Running', 'Complete', 'Failed'];

/**
 * Which DeploymentConfig a deployer works for, told apart from an earlier one of the same name. Undefined when the
 * ReplicationController is gone, is not the one that the pod was made for, or belongs elsewhere.
 */
export function configIdOf(pod: KubeObject, rollout: KubeObject | undefined): string | undefined {
  const config = deployerOf(pod)?.config;
  if (!rollout || !config) return undefined;
  const replaced = pod.ownerReferences.some(({ name, uid }) => name === rollout.name && uid !== rollout.uid);
  return configNameOf(rollout) === config && !replaced ? idOf(config, rollout) : undefined;
}

function configNameOf(rollout: KubeObject): string | undefined {
  return rollout.annotations?.[FOREIGN_ANNOTATIONS.rolloutConfig] ?? controllerOf(rollout)?.name;
}

function idOf(config: string, rollout: KubeObject | undefined): string {
  return `${config}/${(rollout && controllerOf(rollout))?.uid ?? ''}`;
}

/** Who stands in a new deployer's way: a pod of its name, and the live deployers whose `configIdOf` is the same. */
export function contendersOf(pod: Pod, pods: readonly Pod[]): { namesakes: Pod[]; possibleRivals: Pod[] } {
  const config = deployerOf(pod)?.config;
  return {
    namesakes: pods.filter(({ name }) => name === pod.name),
    possibleRivals: pods.filter((each) => !isFinished(each) && deployerOf(each)?.config === config),
  };
}

function phaseOf(rollout: KubeObject | undefined): string {
  return rollout?.annotations?.[FOREIGN_ANNOTATIONS.rolloutPhase] ?? '';
}

function isOver(rollout: KubeObject | undefined): rollout is KubeObject {
  return phaseOf(rollout) === 'Complete' || phaseOf(rollout) === 'Failed';
}

export function judgeDeployerOf(rollout: KubeObject | undefined): Verdict {
  if (!isOver(rollout)) return {};
  return deny(`the rollout ${nameOf(rollout)} is already ${phaseOf(rollout)}, so it needs no deployer pod`);
}

/** The DeploymentConfig of a rollout that has yet to get its deployer. */
export function configAwaitedBy(rollout: KubeObject): string | undefined {
  const isWaiting = rollout.kind === 'ReplicationController' && phaseOf(rollout) === 'New' && !isTerminating(rollout);
  return isWaiting ? configNameOf(rollout) : undefined;
}

/** Of a namespace's objects, the newest rollout of this DeploymentConfig that lacks a deployer, if no other's is live. */
export function nextInTurn(config: string, objects: readonly KubeObject[]): KubeObject | undefined {
  const rollouts = new Map(
    objects.filter(({ kind }) => kind === 'ReplicationController').map((each) => [each.name, each]),
  );
  const deployers = objects.filter(isPod).filter((pod) => deployerOf(pod)?.config === config);
  const rolloutOf = (pod: Pod): KubeObject | undefined => rollouts.get(deployerOf(pod)?.rollout ?? '');
  const [next] = [...rollouts.values()]
    .filter((each) => configAwaitedBy(each) === config && !deployers.some((pod) => rolloutOf(pod) === each))
    .sort((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || b.name.localeCompare(a.name, 'en', { numeric: true }));
  const isInTheWay = (pod: Pod): boolean => !isFinished(pod) && configIdOf(pod, rolloutOf(pod)) === idOf(config, next);
  return deployers.some(isInTheWay) ? undefined : next;
}

export function judgePhaseChange({ object, old }: Admission): Verdict {
  const [from, to] = [phaseOf(old), phaseOf(object)];
  if (from === to || !PHASE_ORDER.includes(from) || !PHASE_ORDER.includes(to)) return {};
  const isRetry = from === 'Failed' && to === 'New';
  const isForward = !isOver(old) && PHASE_ORDER.indexOf(to) > PHASE_ORDER.indexOf(from);
  if (isRetry || isForward) return {};
  return deny(
    `the rollout ${nameOf(object)} is ${from} and cannot become ${to}; only a Failed rollout can start again, as New`,
  );
}

export function judgeExclusiveChange({ object, old }: Admission): Verdict {
  const [before, after] = [old?.labels?.[LABELS.exclusive], object.labels?.[LABELS.exclusive]];
  if (!old || before === after) return {};
  const was = before === undefined ? 'it has none' : `it is ${quote(before)}`;
  return deny(
    `the label ${LABELS.exclusive} cannot be added, changed or removed on an existing pod (${was}): re-create the pod`,
  );
}

/** Warns once, when a workload begins to ask for more pods at a time than its `exclusive` key admits. */
export function judgeSelfWaiting({ object, raw, rawOld }: Admission): Verdict {
  const why = controllerOf(object) ? undefined : whySelfWaiting(object, raw);
  if (!why || (rawOld && whySelfWaiting(object, rawOld))) return {};
  return warn(`${nameOf(object)} would wait on itself: ${LABELS.exclusive} admits one live pod, and ${why}`);
}

function whySelfWaiting({ kind }: KubeObject, raw: RawObject): string | undefined {
  const { spec: outer } = raw as RawParent;
  const spec = outer?.jobTemplate?.spec ?? outer;
  if (!spec?.template?.metadata?.labels?.[LABELS.exclusive]) return undefined;
  const wanted = spec.replicas ?? spec.parallelism ?? 1;
  if (wanted > 1) return `it asks for ${wanted}`;
  if (kind === 'DaemonSet') return 'it asks for one on each node';
  const rolls = (kind === 'Deployment' || kind === 'DeploymentConfig') && spec.strategy?.type !== 'Recreate';
  return rolls ? 'a rolling update starts the new pod before the old one ends (use the Recreate strategy)' : undefined;
}

/** What went wrong, if this pod got past admission when it should not have. `rolloutOf` may read a cache. */
export function describeBreach(
  pod: Pod,
  sameClaim: Iterable<Pod>,
  rolloutOf: (pod: Pod) => KubeObject | undefined,
): string | undefined {
  const groupOf = (each: Pod): string | undefined => exclusiveKeyOf(each) ?? configIdOf(each, rolloutOf(each));
  const id = groupOf(pod);
  if (isFinished(pod) || id === undefined) return undefined;
  for (const other of sameClaim) {
    if (other.uid === pod.uid || isFinished(other) || groupOf(other) !== id) continue;
    const pair = [pod, other].map(nameOf).sort().join(' and ');
    return `${pair} are both live, but only one ${claimGroupOf(pod) ?? ''} may be. Delete one of them.`;
  }
  const rollout = rolloutOf(pod);
  const late = isOver(rollout) && pod.phase === 'Pending' && !isTerminating(pod);
  return late
    ? `${nameOf(pod)} is about to deploy ${nameOf(rollout)}, which is already ${phaseOf(rollout)}.`
    : undefined;
}
