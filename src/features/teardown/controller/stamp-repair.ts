import { SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { ObjectMemory, ObjectQueue } from '../../../engine/per-object.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { changes } from '../../../model/metadata-edit.js';
import { hasOurFinalizer } from '../../../model/objects.js';
import { about } from '../../../telemetry/logger.js';
import { stampsFor } from '../finalizers.js';

/** Time for the delete that follows a `tether free`: the API server may be unable to call us while we lead. */
const LEFT_OFF_MS = 10 * SECOND;

/** Adds the finalizers that admission missed, and takes our stamps off what is no longer managed. */
export function repairStamps(context: Context): Reconciler {
  const { cache, live, log, now } = context;
  /** When somebody took the finalizer off. */
  const freedAt = new ObjectMemory<number>(context);

  const queue = new ObjectQueue(context, { name: 'stamps', concurrency: 8 }, async (scope) => {
    const { object } = scope;
    let edit = stampsFor(scope);
    if (!changes(object, edit)) return undefined;
    const wait = (freedAt.get(object.uid) ?? 0) + LEFT_OFF_MS - now();
    if (wait > 0) return wait;
    // A namespace that has only just opted in looks, in a cache that lags, like one that has opted out.
    if (!edit.addFinalizers) edit = stampsFor(await live.scopeOf(object, cache.installation));
    if (!changes(object, edit)) return undefined;
    await editVersion(context, object, edit);
    log.info(about(object), edit.addFinalizers ? 'stamped' : 'stamps removed');
    return undefined;
  });
  return {
    changed(before, after) {
      if (!before || !after || !hasOurFinalizer(before) || hasOurFinalizer(after)) return;
      if (stampsFor(cache.scopeOf(after))?.addFinalizers) freedAt.set(after.uid, now());
    },
    notice(scope) {
      if (changes(scope.object, stampsFor(scope))) queue.put(scope.object);
    },
  };
}
