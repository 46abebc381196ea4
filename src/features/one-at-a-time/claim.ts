import { NEVER, SECOND } from '../../base/duration.js';
import { nameOf } from '../../base/text.js';
import { formatTime } from '../../base/time.js';
import { CREATE_LIFETIME_MS, deny, type Verdict } from '../../model/admission.js';
import { isFinished, isTerminating, type Pod } from '../../model/objects.js';

/**
 * How long a claim is kept for a pod that never appears, as when a quota refuses it after us. No create lasts longer
 * than the first. The second gives up that certainty, as the deployers' rule does in an outage, to hold up no rollout.
 */
const KEPT_UNSEEN_MS = { exclusive: CREATE_LIFETIME_MS, deployer: 6 * SECOND };

/** The right to be the one live pod of some key. */
export interface Claim {
  readonly type: keyof typeof KEPT_UNSEEN_MS;
  readonly namespace: string;
  readonly podName: string;
  readonly podUid: string;
  readonly takenAt: number;
}

export interface HolderFacts {
  /** The claim's pod is known to have existed, as of before the read below. */
  readonly seen: boolean;
  /** What a live read found under its name. */
  readonly named: Pod | undefined;
}

/** The time from which a claim is free: never while its pod lives, at once when that has ended or gone. */
export function freeFrom(claim: Claim, { seen, named }: HolderFacts): number {
  if (named && !isFinished(named)) return NEVER;
  return seen || named?.uid === claim.podUid ? 0 : lapseOf(claim);
}

function lapseOf({ type, takenAt }: Claim): number {
  return takenAt + KEPT_UNSEEN_MS[type];
}

/** Denies a new pod while another holds the claim. A retry under the holder's name keeps it. */
export function judgeClaim(pod: Pod, group: string, claim: Claim, holder: HolderFacts, readAt: number): Verdict {
  if (claim.podName === pod.name || freeFrom(claim, holder) <= readAt) return {};
  const { named } = holder;
  return named && !isFinished(named) ? denyForLivePod(named, group) : denyForPodInFlight(claim, group);
}

export function judgeRivals(pod: Pod, group: string, members: readonly Pod[]): Verdict {
  const others = members.filter(({ uid }) => uid !== pod.uid);
  if (others.some(({ name }) => name === pod.name)) return denyAsDuplicate(pod);
  const rival = others.find((each) => !isFinished(each));
  return rival ? denyForLivePod(rival, group) : {};
}

function denyForLivePod(holder: Pod, group: string): Verdict {
  const state = isTerminating(holder) ? 'still terminating' : holder.phase;
  return deny(
    `only one ${group} may be live, and ${nameOf(holder)} holds the lock (it is ${state}). The lock is free once that pod has ended or is gone`,
  );
}

export function denyForPodInFlight(claim: Claim, group: string): Verdict {
  const lapse = formatTime(lapseOf(claim));
  return deny(
    `only one ${group} may be live, and pod/${claim.podName} holds the lock (it is being created). The lock is free once that pod has ended or is gone, or at ${lapse} if it never appears`,
  );
}

/**
 * The answer that the API server would give anyway. Allowing it would be a pod in flight that no claim records,
 * should its namesake go first.
 */
function denyAsDuplicate({ name }: Pod): Verdict {
  return { denial: { message: `pods "${name}" already exists`, status: { code: 409, reason: 'AlreadyExists' } } };
}
