import { UserError } from '../../src/base/errors.js';
import { nameOf } from '../../src/base/text.js';
import { treeOf } from '../../src/features/teardown/teardown.js';
import { CHILD_KIND, isWorkloadKind, type Kind, KINDS, kindsWith } from '../../src/model/kinds.js';
import { controllerOf, hasOurFinalizer, type KubeObject } from '../../src/model/objects.js';
import type { OwnerName } from '../../src/model/owner-name.js';
import { trim } from '../../src/model/trim.js';
import { parseObjectName } from '../shared/object-name.js';
import type { ClusterOptions } from '../shared/options.js';
import { type Reading, servedParentKinds } from '../shared/reading.js';
import { findStrayFinalizers } from '../shared/stray-finalizers.js';

export interface Held {
  readonly namespace: string;
  /** Where they were looked for, as words after "is". */
  readonly subject: string;
  readonly held: readonly KubeObject[];
}

/** What has our finalizer: in a namespace, or of one parent and the parents that it has made. */
export async function findHeld(reading: Reading, typed: string | undefined, options: ClusterOptions): Promise<Held> {
  const { client } = reading;
  let namespace = options.namespace ?? client.contextNamespace;
  const parentKinds = [...(await servedParentKinds(client)), ...kindsWith('dropped')];
  const list = (kinds: readonly Kind[]): Promise<unknown> =>
    Promise.all(kinds.map((kind) => reading.list(kind, namespace)));
  const named = typed === undefined ? undefined : await readName(reading, typed, namespace);

  if (!named || named.kind === 'Namespace') {
    namespace = named?.name ?? namespace;
    const exists = await client.get(KINDS.Namespace, { name: namespace }).catch(() => true);
    if (!exists) throw new UserError(`there is no namespace ${namespace}`);
    const [strays] = await Promise.all([findStrayFinalizers(client, namespace), list(parentKinds)]);
    return { namespace, subject: `in ${namespace}`, held: inOrder([...reading.index.all(), ...strays]) };
  }

  const raw = await client.get(KINDS[named.kind], { namespace, name: named.name });
  if (!raw) throw new UserError(`there is no ${nameOf(named)} in the namespace ${namespace}`);
  const parent = trim(named.kind, raw);
  await list(isWorkloadKind(parent.kind) ? [CHILD_KIND[parent.kind] ?? []].flat() : parentKinds);
  const children = treeOf({ object: parent }, reading.index).filter(controllerOf);
  return { namespace, subject: `on ${nameOf(parent)}`, held: inOrder([parent, ...children]) };
}

/** It may be of a kind that the service does not name, or no longer. */
async function readName({ client, installed }: Reading, typed: string, namespace: string): Promise<OwnerName> {
  const { leader } = installed;
  try {
    return parseObjectName('free', typed, leader);
  } catch {
    const strays = await findStrayFinalizers(client, namespace);
    return parseObjectName('free', typed, leader, [...kindsWith('dropped'), ...strays.map(({ kind }) => kind)]);
  }
}

function inOrder(objects: readonly KubeObject[]): KubeObject[] {
  return objects.filter(hasOurFinalizer).sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
}
