import { createHash } from 'node:crypto';
import { timeOf } from '../../../base/time.js';
import type { KubeClient } from '../../../kube/api/client.js';
import type { CallOptions } from '../../../kube/api/connection.js';
import { type Lease, leaseTime } from '../../../kube/lease.js';
import { KINDS } from '../../../model/kinds.js';
import { PREFIX } from '../../../model/names.js';
import type { Pod } from '../../../model/objects.js';
import type { Claim } from '../claim.js';

export const CLAIM_LABEL = `${PREFIX}claim`;
const KEY_ANNOTATION = `${PREFIX}claim-key`;
const UID_ANNOTATION = `${PREFIX}pod-uid`;

export interface ClaimKey {
  readonly type: Claim['type'];
  readonly namespace: string;
  readonly key: string;
}

export interface StoredClaim extends Claim {
  readonly key: string;
  readonly leaseName: string;
  readonly leaseUid: string;
  readonly resourceVersion: string;
}

export function claimIn({ metadata, spec }: Lease): StoredClaim {
  const [namespace = '', podName = ''] = spec?.holderIdentity?.split('/') ?? [];
  return {
    type: metadata?.labels?.[CLAIM_LABEL] === 'deployer' ? 'deployer' : 'exclusive',
    key: metadata?.annotations?.[KEY_ANNOTATION] ?? '',
    namespace,
    podName,
    podUid: metadata?.annotations?.[UID_ANNOTATION] ?? '',
    takenAt: timeOf(spec?.acquireTime) ?? 0,
    leaseName: metadata?.name ?? '',
    leaseUid: metadata?.uid ?? '',
    resourceVersion: metadata?.resourceVersion ?? '',
  };
}

/** Claims, as Leases in our own namespace. Every write is a compare-and-swap, and is stale if another came first. */
export class ClaimStore {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #options: CallOptions;

  constructor(client: KubeClient, ownNamespace: string, options: CallOptions) {
    this.#client = client;
    this.#namespace = ownNamespace;
    this.#options = options;
  }

  async read(key: ClaimKey): Promise<StoredClaim | undefined> {
    const lease = await this.#client.get<Lease>(KINDS.Lease, this.#addressOf(key), this.#options);
    return lease && claimIn(lease);
  }

  async take(key: ClaimKey, pod: Pod, previous: StoredClaim | undefined): Promise<void> {
    const at = this.#addressOf(key);
    const annotations = { [KEY_ANNOTATION]: key.key, [UID_ANNOTATION]: pod.uid };
    const metadata = {
      ...at,
      labels: { [CLAIM_LABEL]: key.type },
      annotations,
      resourceVersion: previous?.resourceVersion,
    };
    const spec = { holderIdentity: `${pod.namespace}/${pod.name}`, acquireTime: leaseTime(this.#client.clock.now()) };
    if (previous) await this.#client.patch(KINDS.Lease, at, 'merge', { metadata, spec }, this.#options);
    else await this.#client.create(KINDS.Lease, { metadata, spec }, this.#options);
  }

  async remove({ leaseName: name, leaseUid: uid, resourceVersion }: StoredClaim): Promise<void> {
    const preconditions = { uid, resourceVersion };
    await this.#client.delete(KINDS.Lease, { namespace: this.#namespace, name }, { preconditions }, this.#options);
  }

  // A hash, because a key may hold capitals and underscores and a name may not.
  #addressOf({ type, namespace, key }: ClaimKey): { namespace: string; name: string } {
    const hash = createHash('sha256').update(`${type}/${namespace}/${key}`).digest('hex');
    return { namespace: this.#namespace, name: `claim-${hash.slice(0, 40)}` };
  }
}
