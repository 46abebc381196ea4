import { MINUTE } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { isAbsent } from '../../../kube/api/api-error.js';
import { listWatch, watchHealth } from '../../../kube/cache/list-watch.js';
import type { Lease } from '../../../kube/lease.js';
import { WorkQueue } from '../../../kube/queue/work-queue.js';
import { KINDS } from '../../../model/kinds.js';
import type { Pod, KubeObject } from '../../../model/objects.js';
import { claimGroupOf } from '../../../model/pod-roles.js';
import { freeFrom } from '../claim.js';
import { CLAIM_LABEL, claimIn, ClaimStore, type StoredClaim } from './claim-store.js';

/** Removes claims that are free. Admission never waits for this: it judges a claim itself. */
export class ClaimJanitor implements Reconciler {
  readonly #context: Context;
  readonly #store: ClaimStore;
  readonly #queue: WorkQueue;
  readonly #claims = new Map<string, StoredClaim>();

  constructor(context: Context, freed: (claim: StoredClaim) => void) {
    const { client, cache, log, signal } = context;
    const { namespace } = cache.installation;
    this.#context = context;
    this.#store = new ClaimStore(client, namespace, { signal });
    this.#queue = new WorkQueue({ ...context, name: 'claims', concurrency: 4, handle: (name) => this.#sweep(name) });
    const sink = {
      ...watchHealth(KINDS.Lease, log),
      listing: () => this.#claims.clear(),
      remove: (lease: Lease) => {
        const claim = claimIn(lease);
        this.#claims.delete(claim.leaseName);
        freed(claim);
      },
      put: (lease: Lease) => {
        const claim = claimIn(lease);
        this.#claims.set(claim.leaseName, claim);
        this.#queue.add(claim.namespace, claim.leaseName);
      },
    };
    void listWatch(client, KINDS.Lease, { namespace, labelSelector: CLAIM_LABEL }, sink, signal);
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const pod = before ?? after;
    if (pod?.kind !== 'Pod' || !claimGroupOf(pod)) return;
    for (const { namespace, podName, leaseName } of this.#claims.values()) {
      if (podName === pod.name && namespace === pod.namespace) this.#queue.add(namespace, leaseName);
    }
  }

  async #sweep(leaseName: string): Promise<number | undefined> {
    const { cache, live, now } = this.#context;
    const claim = this.#claims.get(leaseName);
    if (!claim) return undefined;
    const seen = cache.hasSeenClaimant(claim.podUid);
    const cached = cache.index.find('Pod', claim.namespace, claim.podName) as Pod | undefined;
    const wait = freeFrom(claim, { seen, named: cached }) - now();
    // A namesake that takes no claim ends with no call to `changed`.
    if (wait > 0) return cached && !claimGroupOf(cached) ? Math.min(wait, MINUTE) : wait;

    const readAt = now();
    const named = claim.podName ? await live.object('Pod', claim.namespace, claim.podName) : undefined;
    // A holder that the cache lacks, as after its namespace opted out, ends with no event for us.
    if (freeFrom(claim, { seen, named }) > readAt) return MINUTE;
    await this.#store.remove(claim).catch((error: unknown) => {
      if (!isAbsent(error)) throw error;
    });
    return undefined;
  }
}
