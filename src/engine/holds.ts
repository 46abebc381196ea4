import { SECOND } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { type KubeObject, namespaceOf } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
import { describeHold } from '../model/plan-text.js';
import { about } from '../telemetry/logger.js';
import { metrics } from '../telemetry/metrics.js';
import type { Context } from './context.js';
import type { Guard, Hold } from './guards.js';

/** Most gaps in the cache close sooner, and an Event for each plan would only slow that down. */
const UNSEEN_IN_SILENCE_MS = 2 * SECOND;

/** The plans that a guard is holding back, and what users and monitoring are told of them. */
export class Holds {
  readonly #context: Context;
  readonly #held = new Map<string, Map<string, Hold['shown']>>();
  /** By UID. */
  readonly #unseenSince = new Map<string, number>();

  constructor(context: Context, guards: readonly Guard[]) {
    this.#context = context;
    metrics.heldActions.reset();
    for (const { shownBy: by = 'unseen' } of guards) metrics.heldActions.set({ by }, 0);
    context.signal.addEventListener('abort', () => metrics.heldActions.reset());
  }

  /** Of one namespace, or of all, as `[namespace, uid]`. */
  *in(namespace: string | undefined): Iterable<[string, string]> {
    for (const name of namespace === undefined ? this.#held.keys() : [namespace]) {
      for (const uid of this.#held.get(name)?.keys() ?? []) yield [name, uid];
    }
  }

  /** Gives the time at which to look again. */
  add(object: KubeObject, plan: Plan, { retryAt, shown, unseen }: Hold): number {
    const { cache, signal, now } = this.#context;
    if (!cache.index.get(object.uid) || signal.aborted) return retryAt;
    if (unseen === undefined) {
      this.#show(object, plan, shown);
      return retryAt;
    }
    const since = this.#unseenSince.get(object.uid) ?? now();
    const isSilent = now() < since + UNSEEN_IN_SILENCE_MS;
    this.#show(
      object,
      plan,
      isSilent ? undefined : { by: 'unseen', type: 'Warning', reason: 'WaitingToSee', because: unseen },
    );
    this.#unseenSince.set(object.uid, since);
    return isSilent ? Math.min(retryAt, since + UNSEEN_IN_SILENCE_MS) : retryAt;
  }

  #show(object: KubeObject, plan: Plan, shown: Hold['shown']): void {
    const { events, log } = this.#context;
    const earlier = this.#held.get(namespaceOf(object))?.get(object.uid);
    // The figures in a cause change at each look, and the first is said again only to keep its Event alive.
    const current = earlier && earlier.by === shown?.by && earlier.by !== 'unseen' ? earlier : shown;
    this.remove(object);
    this.#held.set(
      namespaceOf(object),
      (this.#held.get(namespaceOf(object)) ?? new Map<string, Hold['shown']>()).set(object.uid, current),
    );
    if (!current) return;
    metrics.heldActions.inc({ by: current.by });
    const message = describeHold(object, plan, current.because);
    if (!events.record(object, current.type, current.reason, message)) return;
    log.info(
      { ...about(object), action: plan.action, reason: plan.reason, heldBy: current.by },
      `${nameOf(object)} is held`,
    );
  }

  remove(object: KubeObject): void {
    const [namespace, uid] = [namespaceOf(object), object.uid];
    const held = this.#held.get(namespace);
    const shown = held?.get(uid);
    this.#unseenSince.delete(uid);
    if (shown && !this.#context.signal.aborted) metrics.heldActions.dec({ by: shown.by });
    if (held?.delete(uid) && held.size === 0) this.#held.delete(namespace);
  }
}
