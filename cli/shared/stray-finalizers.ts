import type { KubeClient } from '../../src/kube/api/client.js';
import { discover } from '../../src/kube/api/discovery.js';
import { FairLimiter } from '../../src/kube/queue/fair-limiter.js';
import { couldBeParent } from '../../src/model/kind-lists.js';
import { idOf, type Kind, KINDS, learnKind, roleOf } from '../../src/model/kinds.js';
import { hasOurFinalizer, type KubeObject } from '../../src/model/objects.js';
import { trim } from '../../src/model/trim.js';

const LISTS_IN_FLIGHT = 8;

/**
 * The custom resources that have our finalizer though the service's lists do not say so, as after a rollback or a
 * restore. A cluster has many kinds that this user may not list, or that are broken, so those are passed over.
 */
export async function findStrayFinalizers(client: KubeClient, namespace?: string): Promise<KubeObject[]> {
  const served = await discover(client).then(
    ({ resources }) => resources.filter(couldBeParent),
    () => [],
  );
  // The preferred version comes first, and is to be the one that is learnt.
  const unnamed = new Set(
    served
      .filter(({ group, kind }) => !roleOf(idOf(group, kind)))
      .reverse()
      .map(learnKind),
  );

  const lists = new FairLimiter(LISTS_IN_FLIGHT);
  const held: KubeObject[] = [];
  async function look(kind: Kind): Promise<void> {
    for await (const { items } of client.pages(KINDS[kind], { namespace })) {
      held.push(...items.map((item) => trim(kind, item)).filter(hasOurFinalizer));
    }
  }
  await Promise.allSettled([...unnamed].map((kind) => lists.run({ namespace: '', uid: '' }, () => look(kind))));
  return held;
}
