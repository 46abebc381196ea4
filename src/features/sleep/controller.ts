import { MINUTE, NEVER, SECOND } from '../../base/duration.js';
import { nameOf } from '../../base/text.js';
import type { Context, Reconciler, Replanning } from '../../engine/context.js';
import type { Guard, Hold } from '../../engine/guards.js';
import { MarkKeeper } from '../../engine/mark-keeper.js';
import { ObjectMemory, ObjectQueue } from '../../engine/per-object.js';
import { isEnd, sleepEndIn } from '../../lifetimes/end.js';
import { sleepMark, sleepOn } from '../../model/asleep.js';
import { MARKS } from '../../model/names.js';
import { isPod, isTerminating, type KubeObject } from '../../model/objects.js';
import { describeFate, describeSleep } from '../../model/plan-text.js';
import type { Plan } from '../../model/plan.js';
import type { Scope } from '../../model/scope.js';
import { about } from '../../telemetry/logger.js';
import { sleepsWith } from './sleep.js';

/** Often enough that the Event, which a cluster keeps for an hour, is always there. */
const RENEW_EVERY_MS = 15 * MINUTE;

/** Remembers what is asleep, keeps the marks that say so, and wakes what no longer has a reason to be. */
export class Sleepers implements Reconciler, Guard {
  readonly #context: Context;
  readonly #plansOf: Replanning['plansOf'];
  readonly #queue: ObjectQueue;
  readonly #marks: MarkKeeper;
  /** The last sleep of each. One that is over is kept, so that no old mark brings it back. */
  readonly #sleeps: ObjectMemory<{ readonly since: number; readonly isOver: boolean }>;

  constructor(context: Context, { plansOf }: Replanning) {
    this.#context = context;
    this.#plansOf = plansOf;
    this.#sleeps = new ObjectMemory(context);
    this.#marks = new MarkKeeper(context);
    this.#queue = new ObjectQueue(context, { name: 'sleep', concurrency: 8 }, (scope) => this.#mark(scope));
  }

  asleepSince(object: KubeObject): number | undefined {
    const [marked, known] = [sleepOn(object, this.#context.key)?.since ?? 0, this.#sleeps.get(object.uid)];
    if (marked > (known?.since ?? 0)) return marked;
    return known?.isOver ? undefined : known?.since;
  }

  notice(scope: Scope, plans: readonly Plan[]): void {
    const { events, key, log } = this.#context;
    const { object } = scope;
    if (isPod(object) || isTerminating(object)) return;
    const [since, isAsleep] = [this.asleepSince(object), sleepEndIn(plans) !== undefined];
    if (since) this.#sleeps.set(object.uid, { since, isOver: !isAsleep });
    if (since && !isAsleep) {
      const message = `${nameOf(object)} is awake again, and its pods are admitted. ${describeNext(plans)}`;
      events.record(object, 'Normal', 'Woken', message);
      log.info({ ...about(object), reason: 'Woken' }, message);
    }
    const marks = object.annotations;
    const isBehind = marks?.[MARKS.sleepsWith] !== sleepsWith(scope, key);
    if (since !== undefined || isBehind || marks?.[MARKS.asleep] !== undefined) this.#queue.put(object);
  }

  /** What is above the pod may be about to be woken, further down the list. */
  holds(_: Scope, { reason }: Plan): Hold | undefined {
    const { sweeps, now } = this.#context;
    return reason === 'Asleep' && sweeps.size > 0 ? { retryAt: now() + SECOND / 2 } : undefined;
  }

  async #mark(scope: Scope): Promise<number | undefined> {
    const { events, key, now } = this.#context;
    const { object } = scope;
    if (isTerminating(object)) return undefined;
    const { sleep } = sleepEndIn(this.#plansOf(scope)) ?? {};
    const since = sleep?.since ?? NEVER;
    if (sleep && now() >= since + RENEW_EVERY_MS)
      events.record(object, 'Normal', 'Asleep', describeSleep(object, sleep));
    const annotations = {
      [MARKS.asleep]: sleep && sleepMark(object, { since, until: sleep.until, isFinal: !sleep.wake }, key),
      [MARKS.sleepsWith]: sleepsWith(scope, key),
    };
    // On this version, or it could take off the mark of a sleep that has only just begun.
    const wait = await this.#marks.keep(object, annotations, object.resourceVersion);
    return wait ?? (sleep && RENEW_EVERY_MS);
  }
}

function describeNext(plans: readonly Plan[]): string {
  const next = plans.find((plan) => plan.at < NEVER && isEnd(plan));
  return next ? `It will be ${describeFate(next)}.` : 'No lifetime ends it now.';
}
