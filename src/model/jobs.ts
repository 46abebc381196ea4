import type { V1Job } from '@kubernetes/client-node';
import { latest, timeOf } from '../base/time.js';
import { DEADLINE_CONDITION, isOurKey } from './names.js';
import type { KubeObject, Parent, Strings } from './objects.js';
import type { RawParent, Wire } from './raw.js';

const BUILT_IN_CONTROLLER = 'kubernetes.io/job-controller';

export interface Job extends Parent {
  readonly kind: 'Job';
  /** When it started or was last resumed. */
  readonly startedAt: number | undefined;
  /** For a finished one. */
  readonly endedAt: number | undefined;
  readonly failed: boolean;
  /** The cluster's own controller is to run pods for it now: it is not suspended, managed by another or decided. */
  readonly wantsPods: boolean;
  readonly hasHadPod: boolean;
  /** Its status counts a pod that is ready or has succeeded. */
  readonly works: boolean;
  /** It says itself what a pod that we fail costs: by a `podFailurePolicy` on our condition, or for each index. */
  readonly judgesFailures: boolean;
  /** It has `ttlSecondsAfterFinished`. */
  readonly expiresItself: boolean;
  /** Our annotations in its pod template, until it has had a pod. */
  readonly podSettings: Strings | undefined;
}

export function isJob(object: KubeObject): object is Job {
  return object.kind === 'Job';
}

export function jobFacts({ metadata, spec, status }: Wire<V1Job>): Omit<Job, keyof Parent> {
  const holding = status?.conditions?.filter((condition) => condition.status === 'True') ?? [];
  const end = holding.find(({ type }) => type === 'Complete' || type === 'Failed');
  const isDecided = holding.some(({ type }) => type === 'FailureTarget' || type === 'SuccessCriteriaMet');
  const isOthers = (spec?.managedBy ?? BUILT_IN_CONTROLLER) !== BUILT_IN_CONTROLLER;
  // A resumed Job keeps the condition, and its old start, until its controller next writes its status.
  const isSuspended = spec?.suspend === true || holding.some(({ type }) => type === 'Suspended');
  const startTime = timeOf(status?.startTime);
  const uncounted = status?.uncountedTerminatedPods;
  const works = [status?.ready, status?.succeeded, uncounted?.succeeded?.length].some(Boolean);
  const hasHadPod =
    works || [status?.active, status?.failed, status?.terminating, uncounted?.failed?.length].some(Boolean);
  // An empty policy is stored with null for its rules.
  const conditions = (spec?.podFailurePolicy?.rules ?? []).flatMap(({ onPodConditions }) => onPodConditions ?? []);
  const settings = Object.entries((spec as RawParent['spec'])?.template?.metadata?.annotations ?? {}).filter(([key]) =>
    isOurKey(key),
  );
  return {
    startedAt: startTime && latest([startTime, resumedAt({ metadata, status })]),
    endedAt: timeOf(end?.lastTransitionTime),
    failed: end?.type === 'Failed',
    wantsPods: !end && !isDecided && !isOthers && !isSuspended && spec?.parallelism !== 0,
    hasHadPod,
    works,
    judgesFailures:
      spec?.backoffLimitPerIndex !== undefined || conditions.some(({ type }) => type === DEADLINE_CONDITION),
    expiresItself: spec?.ttlSecondsAfterFinished !== undefined,
    podSettings: hasHadPod || settings.length === 0 ? undefined : Object.fromEntries(settings),
  };
}

/** A suspension that the controller was away for shows only in the time of the write that ended it. */
function resumedAt({ metadata, status }: Wire<V1Job>): number {
  const writers = metadata?.managedFields?.filter(
    ({ fieldsV1 }) => 'f:suspend' in ((fieldsV1 as { 'f:spec'?: object } | undefined)?.['f:spec'] ?? {}),
  );
  const writes = (metadata?.generation ?? 1) > 1 ? (writers ?? []).map(({ time }) => time) : [];
  const condition = status?.conditions?.find(({ type }) => type === 'Suspended');
  return latest([condition?.lastTransitionTime, ...writes].map(timeOf));
}
