import { KubeClient } from '../../src/kube/api/client.js';
import { contextNames } from '../../src/kube/api/kubeconfig.js';
import { KINDS } from '../../src/model/kinds.js';
import type { Wish } from './wish.js';

interface Listed {
  readonly metadata: { readonly name: string };
}

/** The shell is frozen meanwhile. */
const PATIENCE_MS = 3000;

export async function lookUp(wish: Extract<Wish, { cluster: unknown }>): Promise<string[]> {
  if (wish.for === 'contexts') return contextNames(wish.cluster);
  const client = new KubeClient(wish.cluster);
  try {
    const namespace = wish.kind === 'Namespace' ? '' : (wish.cluster.namespace ?? client.contextNamespace);
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const objects = await client.list<Listed>(KINDS[wish.kind], { namespace, metadataOnly: true }, { signal });
    return objects.map(({ metadata }) => metadata.name);
  } finally {
    client.close();
  }
}
