import { ownerEdit, ownerToRead } from '../features/owners/reference.js';
import { endsOf } from '../features/planners.js';
import { finalizerEdit } from '../features/teardown/finalizers.js';
import { promisedBy } from '../lifetimes/end.js';
import { isNamedKind, type Kind } from '../model/kinds.js';
import { applyEdit, type Entries } from '../model/metadata-edit.js';
import { LABELS } from '../model/names.js';
import { ObjectIndex } from '../model/object-index.js';
import { hasOurFinalizer, isParent, isTerminating, type KubeObject } from '../model/objects.js';
import type { Installation } from '../model/scope.js';
import { NO_END, type Promised } from '../model/terms.js';
import { factsIn, scopeIn, type Snapshot } from './snapshot.js';

/**
 * The cluster just after its namespaces have been given these annotations and `enforce`, and who gains the finalizer.
 * `installed` is what the service runs with, where the snapshot supposes other flags.
 */
export function optedIn(
  before: Snapshot,
  annotations: Entries,
  installed: { readonly flags: Installation['flags']; readonly named: readonly Kind[] },
): { snapshot: Snapshot; stamped: KubeObject[] } {
  const edit = { labels: { [LABELS.mode]: 'enforce' }, annotations };
  const objects = [...before.index.all()].map((each) => (each.kind === 'Namespace' ? applyEdit(each, edit) : each));
  const index = new ObjectIndex(objects);
  const today = { ...before, installation: { ...before.installation, flags: installed.flags } };
  function promisedBefore({ uid, kind }: KubeObject): Promised {
    const object = before.index.get(uid);
    if (!object || (isNamedKind(kind) && !installed.named.includes(kind))) return NO_END;
    return promisedBy(endsOf(scopeIn(today, object), factsIn(today)));
  }
  const snapshot = { ...before, index, promisedBefore };
  for (const object of objects.filter((each) => each.ownerReferences.length === 0 && !isTerminating(each))) {
    const scope = scopeIn(snapshot, object);
    const name = ownerToRead(scope);
    if (name) index.put(applyEdit(object, ownerEdit(scope, index.find(name.kind, object.namespace, name.name))));
  }
  const stamped = [...index.all()].filter(
    (each) => isParent(each) && !hasOurFinalizer(each) && finalizerEdit(scopeIn(snapshot, each))?.addFinalizers,
  );
  return { snapshot, stamped };
}
