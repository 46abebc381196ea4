/** The name of the registrations, the Lease and the field manager, and the default namespace. */
export const NAME = 'kube-tether';
export const PREFIX = 'kube-tether.io/';
export const CERTIFICATE_SECRET = `${NAME}-tls`;
/** Holds the key with which marks are signed. */
export const KEY_SECRET = `${NAME}-key`;
/** Of format 2. It is only ever deleted. */
export const LEDGER_LEASE = `${NAME}-brake`;
/** In each namespace where we have acted, and for Namespaces in our own. */
export const HISTORY_MAP = `${NAME}-history`;
/** The service account whose tokens the kubelets get to see. */
export const KUBELET_ACCOUNT = `${NAME}-kubelet`;
/** Of the ValidatingAdmissionPolicy that confines the service's account. */
export const POLICY_BINDINGS = [NAME, `${NAME}-own-namespace`, `${NAME}-not-enforced`, `${NAME}-never-managed`];

export const FINALIZER = `${PREFIX}teardown`;
export const FOREGROUND = 'foregroundDeletion';
export const ORPHAN = 'orphan';

export const DEADLINE_CONDITION = `${PREFIX}PendingDeadlineExceeded`;
/** The reason of a deadline's Event, and in the status of an unscheduled pod that we failed. */
export const DEADLINE_REASON = 'PendingDeadlineExceeded';
/** The reason in the `DisruptionTarget` condition of a pod whose node is gone. */
export const STRANDED_REASON = 'DeletionByKubeTether';

export const LABELS = {
  mode: `${PREFIX}mode`,
  profile: `${PREFIX}profile`,
  scratch: `${PREFIX}scratch`,
  exclusive: `${PREFIX}exclusive`,
  awaitsOwner: `${PREFIX}awaits-owner`,
} as const;

/** The annotations that we write. Those that users write are in settings.ts. */
export const MARKS = {
  cascade: `${PREFIX}cascade`,
  admitted: `${PREFIX}admitted`,
  pendingDeadline: `${PREFIX}pending-deadline`,
  lastProgress: `${PREFIX}last-progress`,
  pullFailingSince: `${PREFIX}pull-failing-since`,
  lastUsed: `${PREFIX}last-used`,
  detachedSince: `${PREFIX}detached-since`,
  lastSession: `${PREFIX}last-session`,
  life: `${PREFIX}life`,
  lastDeploy: `${PREFIX}last-deploy`,
  boundTo: `${PREFIX}bound-to`,
  turnCameAt: `${PREFIX}turn-came-at`,
  madeBy: `${PREFIX}made-by`,
  terms: `${PREFIX}terms`,
  expires: `${PREFIX}expires`,
  asleep: `${PREFIX}asleep`,
  sleepsWith: `${PREFIX}sleeps-with`,
  createdBy: `${PREFIX}created-by`,
  setBy: `${PREFIX}set-by`,
  /** Of format 2. It is only ever taken off. */
  postponedTo: `${PREFIX}postponed-to`,
} as const;

/** Other projects' labels that we read. */
export const FOREIGN_LABELS = {
  templateHash: 'pod-template-hash',
  revisionHash: 'controller-revision-hash',
  deployerFor: 'openshift.io/deployer-pod-for.name',
  rolloutConfig: 'deploymentconfig',
  hookType: 'openshift.io/deployer-pod.type',
} as const;

/** Other projects' annotations that we read. */
export const FOREIGN_ANNOTATIONS = {
  mirror: 'kubernetes.io/config.mirror',
  lastApplied: 'kubectl.kubernetes.io/last-applied-configuration',
  helmHook: 'helm.sh/hook',
  helmRelease: 'meta.helm.sh/release-name',
  revision: 'deployment.kubernetes.io/revision',
  rollout: 'openshift.io/deployment.name',
  rolloutConfig: 'openshift.io/deployment-config.name',
  rolloutPhase: 'openshift.io/deployment.phase',
} as const;

export function isOurKey(key: string): boolean {
  return key.startsWith(PREFIX);
}
