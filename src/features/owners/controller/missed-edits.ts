import { SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import type { Guard } from '../../../engine/guards.js';
import { ObjectQueue } from '../../../engine/per-object.js';
import { isRefusal } from '../../../kube/api/api-error.js';
import { PolicyRefusal } from '../../../kube/api/policy-refusals.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { endedBy } from '../../../model/ended-by.js';
import { changes } from '../../../model/metadata-edit.js';
import { MARKS } from '../../../model/names.js';
import { describeOutdated, outdatedReference } from '../../../model/references.js';
import { isRemoval } from '../../../model/plan.js';
import { KEYS } from '../../../model/settings.js';
import { missedOwnerEdit } from '../reference.js';

/**
 * Follows an `owner` from before `enforce`, or from an outage: takes off the reference that it no longer names, and
 * labels the object for `OwnerBinding`. As a guard it keeps the old owner from taking the object along meanwhile.
 */
export function followMissedEdits(context: Context): Reconciler & Guard {
  const queue = new ObjectQueue(
    context,
    { name: 'unbound-owners', concurrency: 4 },
    async (scope): Promise<undefined> => {
      const edit = missedOwnerEdit(scope);
      if (!changes(scope.object, edit)) return;
      await editVersion(context, scope.object, edit).catch((error: unknown) => {
        // Its old owner waits for a removal, and our own policy may only have yet to hear of the opt-in.
        if (edit.removeOwners || error instanceof PolicyRefusal || !isRefusal(error)) throw error;
      });
    },
  );
  return {
    notice(scope) {
      const { object } = scope;
      if ((object.annotations?.[KEYS.owner] ?? object.annotations?.[MARKS.boundTo]) === undefined) return;
      if (changes(object, missedOwnerEdit(scope))) queue.put(object);
    },
    holds({ object }, plan) {
      if (!isRemoval(plan) || object.kind === 'Namespace') return undefined;
      const moving = endedBy(object, { action: 'delete' }, context.cache.index).slice(1).find(outdatedReference);
      return moving && { retryAt: context.now() + SECOND, unseen: describeOutdated(moving) };
    },
  };
}
