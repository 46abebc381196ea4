import { messageOf } from '../../../base/errors.js';
import type { Context } from '../../../engine/context.js';
import { ObjectMemory } from '../../../engine/per-object.js';
import { isOutage } from '../../../kube/api/api-error.js';
import { editAnyVersion } from '../../../kube/edit-metadata.js';
import type { FairLimiter } from '../../../kube/queue/fair-limiter.js';
import { isCustomParent, KINDS } from '../../../model/kinds.js';
import { changes } from '../../../model/metadata-edit.js';
import { FOREIGN_ANNOTATIONS } from '../../../model/names.js';
import { hasOurFinalizer, type Parent } from '../../../model/objects.js';
import { about } from '../../../telemetry/logger.js';
import { disownSpoiled, spoilReapply } from '../admission.js';

/** Marks a waiting parent so that re-applying it fails. A courtesy, whose failure must not hold up the teardown. */
export class ReapplyMarks {
  readonly #context: Context;
  readonly #requests: FairLimiter;
  /** Each version gets one answer. */
  readonly #tried = new WeakSet<Parent>();
  readonly #disowned: ObjectMemory<true>;

  constructor(context: Context, requests: FairLimiter) {
    this.#context = context;
    this.#requests = requests;
    this.#disowned = new ObjectMemory(context);
  }

  async mark(parent: Parent): Promise<void> {
    if (!hasOurFinalizer(parent) || isCustomParent(parent.kind) || this.#tried.has(parent)) return;
    this.#tried.add(parent);
    const edit = spoilReapply(parent);
    const isHelms = parent.annotations?.[FOREIGN_ANNOTATIONS.helmRelease] !== undefined;
    try {
      if (changes(parent, edit)) await this.#requests.run(parent, () => editAnyVersion(this.#context, parent, edit));
      if (isHelms && !this.#disowned.has(parent.uid)) await this.#requests.run(parent, () => this.#disown(parent));
    } catch (error) {
      if (isOutage(error)) this.#tried.delete(parent);
      this.#context.log.debug({ ...about(parent), error: messageOf(error) }, 'could not mark as terminating');
    }
  }

  async #disown(parent: Parent): Promise<void> {
    const { client, signal } = this.#context;
    const stored = await client.get(KINDS[parent.kind], parent, { signal });
    const patch = stored?.metadata?.uid === parent.uid ? disownSpoiled(stored) : [];
    const sameObject = { op: 'test', path: '/metadata/uid', value: parent.uid };
    if (patch.length > 0) await client.patch(KINDS[parent.kind], parent, 'json', [sameObject, ...patch], { signal });
    this.#disowned.set(parent.uid, true);
  }
}
