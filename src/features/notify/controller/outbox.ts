import { MINUTE } from '../../../base/duration.js';
import type { Runtime } from '../../../kube/api/runtime.js';
import type { Delivery } from '../../../model/bulletin.js';
import { digestOf, MOST_ITEMS, type Omitted } from '../digest.js';
import { NewsSet } from '../news-set.js';
import type { News } from '../news.js';
import { type Post, Receiver } from './receiver.js';

/** What waits for the next digest to `--notify-url`. */
export class Outbox {
  readonly #runtime: Runtime;
  readonly #receiver: Receiver;
  readonly #waiting = new NewsSet(MOST_ITEMS);
  readonly #omitted: Omitted = {};

  /** `last` is what the last leader published. */
  constructor(runtime: Runtime, url: URL, last: Delivery | undefined) {
    this.#runtime = runtime;
    const sentAt = Number(last?.sentAt) || undefined;
    this.#receiver = new Receiver(runtime, { name: 'notify', url, everyMs: MINUTE, sentAt, next: () => this.#next() });
  }

  add(news: News): void {
    if (!this.#waiting.add(news)) this.#omitted[news.event] = (this.#omitted[news.event] ?? 0) + 1;
    this.#receiver.wake();
  }

  report(): Delivery {
    const toldUntil = Math.min(this.#runtime.client.clock.now(), ...this.#waiting.all().map(({ at }) => at - 1));
    return { ...this.#receiver.delivery, toldUntil };
  }

  #next(): Post | undefined {
    const [news, omitted] = [this.#waiting.all(), { ...this.#omitted }];
    const body = digestOf(news, omitted);
    const taken = (): void => {
      for (const each of news) this.#waiting.remove(each);
      for (const [event, amount] of Object.entries(omitted) as [News['event'], number][])
        this.#omitted[event] = (this.#omitted[event] ?? 0) - amount;
    };
    return news.length + body.omitted > 0 ? { body, taken } : undefined;
  }
}
