import { UserError } from '../../src/base/errors.js';
import { quote } from '../../src/base/text.js';
import { hasCode } from '../../src/kube/api/api-error.js';
import { isNamedKind, type Kind, KINDS, namedKinds, OTHER_KINDS } from '../../src/model/kinds.js';
import type { KubeObject } from '../../src/model/objects.js';
import type { ClusterOptions } from './options.js';
import { note } from './output.js';
import { type Reading, servedParentKinds } from './reading.js';

export interface Selection extends ClusterOptions {
  readonly allNamespaces?: boolean;
  readonly selector?: string;
}

export interface Selected {
  /** The namespace that was read, if it was only one. */
  readonly namespace: string | undefined;
  /** All are read whatever the selector, since what is not selected may own what is. */
  readonly isSelected: (object: KubeObject) => boolean;
}

/** Reads pods, parents, the kinds that `findService` has learnt of, namespaces, nodes, `more` and `extra`, in the namespaces that were asked for. */
export async function readWorkloads(
  reading: Reading,
  selection: Selection,
  more: readonly Kind[] = [],
  extra: readonly Kind[] = [],
): Promise<Selected> {
  const { client } = reading;
  // As in kubectl, -A wins over -n.
  let namespace = selection.allNamespaces ? undefined : selection.namespace;
  // Pods come first: an owner or node is older than its pods, so one that a later list lacks has really gone.
  if (!(await reading.list('Pod', namespace)) && !namespace) {
    namespace = client.contextNamespace;
    note(`Scanning only the namespace ${namespace}; choose another with -n`);
    await reading.list('Pod', namespace);
  }
  await reading.namespace(namespace);
  // What is in a Namespace can keep it.
  const inside = isNamedKind('Namespace') && extra.length === 0 ? OTHER_KINDS : [];
  const kinds = [...new Set([...(await servedParentKinds(client)), ...namedKinds(), ...more, ...inside])];
  // Like pods, these are read before what may own them.
  await Promise.all(
    extra.filter((kind) => !kinds.includes(kind)).map((kind) => reading.list(kind, namespace, reading.extraGaps)),
  );
  await Promise.all([reading.nodes(), ...kinds.map((kind) => reading.list(kind, namespace))]);
  await reading.createFailures();
  const labelSelector = selection.selector?.trim();
  if (!labelSelector) return { namespace, isSelected: () => true };

  const selected = new Set<string | undefined>();
  const lists = (['Namespace', 'Pod', ...kinds, ...extra] as const).map(async (kind) => {
    const where = kind === 'Namespace' ? undefined : namespace;
    try {
      for (const { metadata } of await client.list(KINDS[kind], {
        namespace: where,
        labelSelector,
        metadataOnly: true,
      })) {
        selected.add(metadata?.uid);
      }
    } catch (error) {
      if (hasCode(error, 400))
        throw new UserError(`--selector: ${quote(labelSelector)} is not valid: ${error.message}`);
      // What may not be listed is among the gaps already.
      if (!hasCode(error, 403)) throw error;
    }
  });
  await Promise.all(lists);
  return { namespace, isSelected: ({ uid }) => selected.has(uid) };
}
