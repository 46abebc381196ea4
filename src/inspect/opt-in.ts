import { ownerEdit, ownerToRead } from '../features/owners/reference.js';
import { finalizerEdit } from '../features/teardown/finalizers.js';
import { applyEdit, type Entries } from '../model/metadata-edit.js';
import { LABELS } from '../model/names.js';
import { ObjectIndex } from '../model/object-index.js';
import { hasOurFinalizer, isParent, isTerminating, type KubeObject } from '../model/objects.js';
import { scopeIn, type Snapshot } from './snapshot.js';

/** The cluster just after its namespaces have been given these annotations and `enforce`, and who gains the finalizer. */
export function optedIn(before: Snapshot, annotations: Entries): { snapshot: Snapshot; stamped: KubeObject[] } {
  const edit = { labels: { [LABELS.mode]: 'enforce' }, annotations };
  const objects = [...before.index.all()].map((each) => (each.kind === 'Namespace' ? applyEdit(each, edit) : each));
  const index = new ObjectIndex(objects);
  const snapshot = { ...before, index };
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
