import { MINUTE } from '../../../base/duration.js';
import type { Runtime } from '../../../kube/api/runtime.js';
import type { Delivery } from '../../../model/bulletin.js';
import { digestOf, MOST_ITEMS, type Omitted } from '../digest.js';
import { NewsSet } from '../news-set.js';
import type { News } from '../news.js';
import { type Post, Receiver } from './receiver.js';
import type { Send } from './sender.js';

/** What is left of a digest that a receiver has rejected, as it does one that is too large. */
const ITEMS_AFTER_REJECTION = 10;

/** What waits for the next digest to `--notify-url`. */
export class Outbox {
  readonly #runtime: Runtime;
  readonly #receiver: Receiver;
  readonly #waiting = new NewsSet(MOST_ITEMS);
  readonly #omitted: Omitted = {};
  #inherited: number | undefined;

  /** `last` is what the last leader published. */
  constructor(runtime: Runtime, send: Send, last: Delivery | undefined) {
    const [sentAt, toldUntil, deletes] = [last?.sentAt, last?.toldUntil, last?.untoldDeletes].map((each) =>
      Math.max(Number(each) || 0, 0),
    );
    this.#runtime = runtime;
    this.#receiver = new Receiver(runtime, {
      name: 'notify',
      send,
      everyMs: MINUTE,
      sentAt: sentAt || undefined,
      next: () => this.#next(),
    });
    this.#inherited = toldUntil;
    this.#omitted.delete = deletes;
    if (deletes) this.#receiver.wake();
  }

  /** For one who begins to look at every object: what began until this time needs no telling. */
  takeOver(): number {
    const toldUntil = this.#inherited ?? this.report().toldUntil ?? 0;
    this.#inherited = undefined;
    return toldUntil;
  }

  add(news: News): void {
    if (!this.#waiting.add(news)) this.#omit(news.event, 1);
    this.#receiver.wake();
  }

  report(): Delivery {
    const waiting = this.#waiting.all();
    const toldUntil = Math.min(this.#runtime.client.clock.now(), ...waiting.map(({ at }) => at - 1));
    const untoldDeletes = waiting.filter(({ event }) => event === 'delete').length + (this.#omitted.delete ?? 0);
    return { ...this.#receiver.delivery, toldUntil, untoldDeletes };
  }

  #omit(event: News['event'], amount: number): void {
    this.#omitted[event] = (this.#omitted[event] ?? 0) + amount;
  }

  #next(): Post | undefined {
    const [news, omitted] = [this.#waiting.all(), { ...this.#omitted }];
    const body = digestOf(news, omitted);
    const taken = (): void => {
      for (const each of news) this.#waiting.remove(each);
      for (const [event, amount] of Object.entries(omitted)) this.#omit(event as News['event'], -amount);
    };
    const rejected = (): void => {
      for (const each of this.#waiting.all().slice(ITEMS_AFTER_REJECTION)) {
        this.#waiting.remove(each);
        this.#omit(each.event, 1);
      }
    };
    return news.length + body.omitted > 0 ? { body, taken, rejected } : undefined;
  }
}
