import { isStale } from '../../../kube/api/api-error.js';
import type { KubeClient } from '../../../kube/api/client.js';
import type { ClusterCache } from '../../../kube/cache/cluster-cache.js';
import type { LiveReads } from '../../../kube/live-reads.js';
import type { Admission, Verdict } from '../../../model/admission.js';
import type { Pod } from '../../../model/objects.js';
import { type Claim, denyForPodInFlight, judgeClaim, judgeRivals } from '../claim.js';
import type { ClaimKey, ClaimStore } from './claim-store.js';

const ATTEMPTS = 5;

export interface ClaimSources {
  readonly client: KubeClient;
  readonly cache: ClusterCache;
  readonly live: LiveReads;
  readonly claims: ClaimStore;
  /** For each call of the client: how long a review may take and still be answered in time. */
  readonly patience: { readonly urgent: true; readonly silenceMs: number };
}

export interface Contest {
  readonly key: ClaimKey;
  /** What only one of may be live, in words. */
  readonly group: string;
  /** The existing pods of the group, read live. Some may hold no claim, having come in an outage or before opting in. */
  readonly members: () => Promise<Pod[]>;
}

/** The attempt that this process has under way for each key. It resolves to the claim, if it has won that. */
const underWay = new Map<string, Promise<Claim | undefined>>();

/**
 * Admits a new pod only if it wins the claim. Of any number that race, on any replicas, one swap succeeds. Those who
 * arrive during an attempt wait for it: a crowd's reads would slow the winner's review past its time.
 */
export async function takeClaim(admission: Admission<Pod>, contest: Contest, sources: ClaimSources): Promise<Verdict> {
  const { object: pod, dryRun, mode, now } = admission;
  const id = JSON.stringify(contest.key);
  const ahead = underWay.get(id);
  const won = ahead && (await ahead);
  if (won && won.podName !== pod.name) return denyForPodInFlight(won, contest.group);

  const attempt = contend(admission, contest, sources);
  if (dryRun || mode !== 'enforce' || underWay.has(id)) return attempt;
  const claim = { type: contest.key.type, namespace: pod.namespace, podName: pod.name, podUid: pod.uid, takenAt: now };
  const outcome = attempt.then(
    ({ denial }) => (denial ? undefined : claim),
    () => undefined,
  );
  underWay.set(
    id,
    outcome.finally(() => underWay.delete(id)),
  );
  return attempt;
}

async function contend(admission: Admission<Pod>, contest: Contest, sources: ClaimSources): Promise<Verdict> {
  const { object: pod, dryRun, mode, now } = admission;
  const { client, cache, live, claims, patience } = sources;
  const { key, group, members } = contest;

  for (let attempt = 1; ; attempt++) {
    const claim = await claims.read(key);
    if (claim?.podName) {
      // Both before the read: only a pod that was seen earlier, and is not found later, is gone.
      const [seen, readAt] = [cache.hasSeenClaimant(claim.podUid), client.clock.now()];
      const named = await live.object('Pod', pod.namespace, claim.podName);
      const verdict = judgeClaim(pod, group, claim, { seen, named }, readAt);
      if (verdict.denial) return verdict;
    }
    const verdict = judgeRivals(pod, group, await members());
    if (verdict.denial || dryRun || mode !== 'enforce') return verdict;
    // The API server is about to give up on this review, and a claim for a pod that never comes would block its key.
    if (client.clock.now() - now > patience.silenceMs) throw new Error('the API server answers too slowly');
    try {
      await claims.take(key, pod, claim);
      return {};
    } catch (error) {
      if (!isStale(error) || attempt === ATTEMPTS) throw error;
    }
  }
}
