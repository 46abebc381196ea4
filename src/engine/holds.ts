import { SECOND } from '../base/duration.js';
import { nameOf } from '../base/text.js';
import { type KubeObject, namespaceOf } from '../model/objects.js';
import type { Plan } from '../model/plan.js';
import { describeHold } from '../model/plan-text.js';
import { about } from '../telemetry/logger.js';
import { metrics, readAtScrape } from '../telemetry/metrics.js';
import type { Context } from './context.js';
import type { Guard, Hold } from './guards.js';
import { ObjectMemory } from './per-object.js';

/** Most gaps in the cache close sooner, and an Event for each plan would only slow that down. */
const UNSEEN_IN_SILENCE_MS = 2 * SECOND;

interface Held {
  readonly object: KubeObject;
  readonly shown: Hold['shown'];
  readonly unseenSince: number | undefined;
}

/** The plans that a guard is holding back, and what users and monitoring are told of them. */
export class Holds {
  readonly #context: Context;
  readonly #held: ObjectMemory<Held>;
  readonly #endedAt: ObjectMemory<number>;

  constructor(context: Context, guards: readonly Guard[]) {
    this.#context = context;
    [this.#held, this.#endedAt] = [new ObjectMemory(context), new ObjectMemory(context)];
    const amountBy = (by: string): number => [...this.#held.values()].filter(({ shown }) => shown?.by === by).length;
    readAtScrape(metrics.heldActions, context.signal, () =>
      Object.fromEntries(guards.map(({ shownBy: by = 'unseen' }) => [by, amountBy(by)])),
    );
  }

  /** Of one namespace, or of all. */
  in(namespace: string | undefined): KubeObject[] {
    const objects = [...this.#held.values()].map(({ object }) => object);
    return namespace === undefined ? objects : objects.filter((each) => namespaceOf(each) === namespace);
  }

  /** Gives the time at which to look again. */
  add(object: KubeObject, plan: Plan, { retryAt, unseen, ...hold }: Hold): number {
    const { events, log, now } = this.#context;
    const earlier = this.#held.get(object.uid);
    const unseenSince = unseen === undefined ? undefined : (earlier?.unseenSince ?? now());
    const speakAt = (unseenSince ?? 0) + UNSEEN_IN_SILENCE_MS;
    // The figures in a cause change at each look, and the first is said again only to keep its Event alive.
    let shown = earlier && earlier.shown?.by === hold.shown?.by ? earlier.shown : hold.shown;
    if (unseen && now() >= speakAt) shown = { by: 'unseen', type: 'Warning', reason: 'WaitingToSee', because: unseen };
    const isKnown = this.#held.set(object.uid, { object, shown, unseenSince }).has(object.uid);
    if (
      isKnown &&
      shown &&
      events.record(object, shown.type, shown.reason, describeHold(object, plan, shown.because))
    ) {
      const { action, reason } = plan;
      log.info({ ...about(object), action, reason, heldBy: shown.by }, `${nameOf(object)} is held`);
    }
    return now() < speakAt ? Math.min(retryAt, speakAt) : retryAt;
  }

  remove({ uid }: KubeObject): void {
    if (this.#held.delete(uid)) this.#endedAt.set(uid, this.#context.now());
  }

  lastHeldAt({ uid }: KubeObject): number | undefined {
    return this.#held.has(uid) ? this.#context.now() : this.#endedAt.get(uid);
  }
}
