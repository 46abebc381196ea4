import { AdaptiveLimit } from './adaptive-limit.js';
import { FairQueue } from './fair-queue.js';

export interface Lane {
  readonly namespace: string;
  readonly uid: string;
}

interface Waiter {
  readonly lane: Lane;
  readonly start: (running: number) => void;
}

/**
 * A lone request is most likely a link in a chain, and each link would wait at the API server behind all that are in
 * flight. So there are only a few for each such request, until the next link has had time to come. Many fill every slot.
 */
const GIVING_WAY = { slotsEach: 2, afterMs: 100, atMostMs: 1000 };

/**
 * Bounds the requests in flight, and shares them between namespaces and then between the parents in each.
 * It uses fewer of its slots after a task has met a 429.
 */
export class FairLimiter {
  readonly #waiting = new FairQueue<Waiter>(
    ({ lane }) => lane.namespace,
    () => new FairQueue(({ lane }) => lane.uid),
  );
  readonly #limit: AdaptiveLimit;
  readonly #givenWay = new Set<object>();
  #running = 0;

  constructor(slots: number) {
    this.#limit = new AdaptiveLimit(slots);
  }

  get backlog(): number {
    return this.#waiting.size;
  }

  run<T>(lane: Lane, task: () => Promise<T>): Promise<T> {
    const isLone = !this.#waiting.hasLaneOf({ lane, start: () => undefined });
    return isLone ? this.giveWayTo(() => this.#inTurn(lane, task)) : this.#inTurn(lane, task);
  }

  /** The task itself takes no slot. */
  async giveWayTo<T>(task: () => Promise<T>): Promise<T> {
    if (this.backlog === 0) return task();
    const end = (): void => {
      if (this.#givenWay.delete(end)) this.#fill();
    };
    this.#givenWay.add(end);
    setTimeout(end, GIVING_WAY.atMostMs).unref();
    try {
      return await task();
    } finally {
      setTimeout(end, GIVING_WAY.afterMs).unref();
    }
  }

  async #inTurn<T>(lane: Lane, task: () => Promise<T>): Promise<T> {
    const running = await new Promise<number>((start) => {
      this.#waiting.push({ lane, start });
      this.#fill();
    });
    try {
      return await task();
    } catch (error) {
      this.#limit.failed(error, running);
      throw error;
    } finally {
      this.#running--;
      this.#fill();
    }
  }

  #fill(): void {
    const limit = Math.min(this.#limit.value, this.#givenWay.size * GIVING_WAY.slotsEach || Infinity);
    while (this.#running < limit && this.#waiting.size > 0) this.#waiting.shift()?.start(++this.#running);
  }
}
