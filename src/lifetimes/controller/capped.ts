import { metrics, readAtScrape } from '../../telemetry/metrics.js';
import type { Context, Reconciler } from '../../engine/context.js';

/** Keeps the gauge of the objects whose plan a ceiling has brought forward. */
export function countCapped({ signal }: Context): Reconciler {
  const capped = new Set<string>();
  readAtScrape(metrics.cappedObjects, () => (signal.aborted ? 0 : capped.size));
  return {
    changed(before, after) {
      if (before && !after) capped.delete(before.uid);
    },
    planned({ object }, plans) {
      if (plans.some(({ setting }) => setting?.cappedBy)) capped.add(object.uid);
      else capped.delete(object.uid);
    },
  };
}
