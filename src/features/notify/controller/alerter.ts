import { SECOND } from '../../../base/duration.js';
import type { Runtime } from '../../../kube/api/runtime.js';
import type { Delivery } from '../../../model/bulletin.js';
import { alertsOf, MOST_ALERTS, RESEND_EVERY_MS } from '../alerts.js';
import { NewsSet } from '../news-set.js';
import type { News } from '../news.js';
import { type Post, Receiver } from './receiver.js';
import type { Send } from './sender.js';

/** Keeps `--alertmanager-url` told of what stands. It posts even when nothing does, so that a wrong address shows early. */
export class Alerter {
  readonly #receiver: Receiver;
  readonly #standing = new NewsSet(MOST_ALERTS);
  /** One that has no room here ends by itself a little later. */
  readonly #over = new NewsSet(MOST_ALERTS);

  constructor(runtime: Runtime, send: Send) {
    this.#receiver = new Receiver(runtime, {
      name: 'alertmanager',
      send,
      everyMs: 5 * SECOND,
      next: () => this.#next(),
    });
    const ticker = setInterval(() => this.#receiver.wake(), RESEND_EVERY_MS);
    runtime.signal.addEventListener('abort', () => clearInterval(ticker));
    this.#receiver.wake();
  }

  /** For one object. */
  replace(before: readonly News[], after: readonly News[]): void {
    const isIn = (all: readonly News[], { event, contact, message }: News): boolean =>
      all.some((each) => each.event === event && each.contact === contact && each.message === message);
    const over = before.filter((each) => !isIn(after, each));
    for (const each of before) this.#standing.remove(each);
    for (const each of after) this.#standing.add(each);
    for (const each of over) this.#over.add(each);
    if (over.length > 0 || after.length !== before.length) this.#receiver.wake();
  }

  report(): Delivery {
    return this.#receiver.delivery;
  }

  #next(): Post {
    const over = this.#over.all();
    // Alertmanager goes by the time of day, whatever the cluster's clock says.
    const body = alertsOf(this.#standing.all(), over, Date.now());
    return { body, taken: () => over.forEach((each) => this.#over.remove(each)) };
  }
}
