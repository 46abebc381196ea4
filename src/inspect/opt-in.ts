import { ownerEdit, ownerToRead } from '../features/owners/reference.js';
import { endsOf } from '../features/planners.js';
import { finalizerEdit } from '../features/teardown/finalizers.js';
import { promisedBy } from '../lifetimes/end.js';
import { isNamedKind, type Kind } from '../model/kinds.js';
import { applyEdit, type MetadataEdit } from '../model/metadata-edit.js';
import { LABELS } from '../model/names.js';
import { ObjectIndex } from '../model/object-index.js';
import { hasOurFinalizer, isParent, isTerminating, type KubeObject } from '../model/objects.js';
import { withProfile } from '../model/profiles.js';
import type { Installation } from '../model/scope.js';
import { NO_END, type Promised } from '../model/terms.js';
import { factsIn, scopeIn, type Snapshot } from './snapshot.js';

/**
 * The cluster just after its namespaces have been given this edit and `enforce`, and who gains the finalizer.
 * `installed` is what the service runs with, where the snapshot supposes other flags or profiles.
 */
export function optedIn(
  before: Snapshot,
  editOf: (namespace: KubeObject) => MetadataEdit,
  installed: Installation & { readonly named: readonly Kind[] },
): { snapshot: Snapshot; stamped: KubeObject[] } {
  function supposed(namespace: KubeObject): KubeObject {
    const enforced = applyEdit(namespace, { labels: { [LABELS.mode]: 'enforce' } });
    return withProfile(applyEdit(enforced, editOf(namespace)), before.installation.profiles);
  }
  const objects = [...before.index.all()].map((each) => (each.kind === 'Namespace' ? supposed(each) : each));
  const index = new ObjectIndex(objects);
  const today = { ...before, installation: installed };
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
