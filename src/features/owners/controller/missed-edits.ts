import { SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import type { Guard, Hold } from '../../../engine/guards.js';
import { skipRefusal } from '../../../kube/api/api-error.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { WorkQueue } from '../../../kube/queue/work-queue.js';
import { endedBy } from '../../../model/ended-by.js';
import { changes } from '../../../model/metadata-edit.js';
import { MARKS } from '../../../model/names.js';
import type { KubeObject } from '../../../model/objects.js';
import type { Plan } from '../../../model/plan.js';
import { describeOutdated, outdatedReference } from '../../../model/references.js';
import type { Scope } from '../../../model/scope.js';
import { KEYS } from '../../../model/settings.js';
import { missedOwnerEdit } from '../reference.js';

/**
 * Follows an `owner` from before `enforce`, or from an outage: takes off the reference that it no longer names, and
 * labels the object for `OwnerBinding`. As a guard it keeps the old owner from taking the object along meanwhile.
 */
export class MissedOwnerEdits implements Reconciler, Guard {
  readonly #context: Context;
  readonly #queue: WorkQueue;

  constructor(context: Context) {
    this.#context = context;
    this.#queue = new WorkQueue({
      ...context,
      name: 'unbound-owners',
      concurrency: 4,
      handle: (uid) => this.#follow(uid),
    });
  }

  notice(object: KubeObject): void {
    if ((object.annotations?.[KEYS.owner] ?? object.annotations?.[MARKS.boundTo]) === undefined) return;
    if (changes(object, missedOwnerEdit(this.#context.cache.scopeOf(object)))) {
      this.#queue.add(object.namespace, object.uid);
    }
  }

  holds({ object }: Scope, plan: Plan): Hold | undefined {
    const { cache, now } = this.#context;
    if (plan.action !== 'delete' || object.kind === 'Namespace') return undefined;
    const moving = endedBy(object, plan, cache.index).slice(1).find(outdatedReference);
    return moving && { retryAt: now() + SECOND, unseen: describeOutdated(moving) };
  }

  async #follow(uid: string): Promise<undefined> {
    const { cache } = this.#context;
    const object = cache.index.get(uid);
    const edit = object && missedOwnerEdit(cache.scopeOf(object));
    if (!object || !changes(object, edit)) return;
    const write = editVersion(this.#context, object, edit);
    // Its old owner waits for a removal, so that is tried again even when it is refused.
    await (edit.removeOwners ? write : write.catch(skipRefusal));
  }
}
