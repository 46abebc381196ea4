import { MINUTE, SECOND } from '../../../base/duration.js';
import { backoffMs } from '../../../base/retry.js';
import type { Runtime } from '../../../kube/api/runtime.js';
import type { Delivery } from '../../../model/bulletin.js';
import { metrics } from '../../../telemetry/metrics.js';
import type { Send } from './sender.js';

/** What one command brings about goes into one post. */
const GATHER_MS = SECOND;

/** A body, and what to do once it has been taken. */
export interface Post {
  readonly body: object;
  readonly taken: () => void;
  /** The same body will not be taken later either. */
  readonly rejected?: () => void;
}

interface Options {
  readonly name: 'notify' | 'alertmanager';
  readonly send: Send;
  /** The least time between two posts that are taken. */
  readonly everyMs: number;
  readonly sentAt?: number;
  /** Undefined if there is nothing to send. */
  readonly next: () => Post | undefined;
}

/** Posts to one address, one post at a time, until each is taken. */
export class Receiver {
  readonly #runtime: Runtime;
  readonly #options: Options;
  #delivery: Delivery;
  #failures = 0;
  #isWanted = false;
  /** Set while a post is due or on its way. */
  #timer: NodeJS.Timeout | undefined;

  constructor(runtime: Runtime, options: Options) {
    this.#runtime = runtime;
    this.#options = options;
    this.#delivery = { sentAt: options.sentAt };
    runtime.signal.addEventListener('abort', () => clearTimeout(this.#timer));
  }

  get delivery(): Delivery {
    return this.#delivery;
  }

  /** There is something to send. */
  wake(): void {
    const { client, signal } = this.#runtime;
    const { everyMs } = this.#options;
    this.#isWanted = true;
    if (this.#timer || signal.aborted) return;
    const rest = Math.min((this.#delivery.sentAt ?? 0) + everyMs - client.clock.now(), everyMs);
    const wait = this.#failures > 0 ? backoffMs(this.#failures, 5 * SECOND, MINUTE) : Math.max(rest, GATHER_MS);
    this.#timer = setTimeout(() => void this.#post(), wait);
  }

  async #post(): Promise<void> {
    const { client, log, signal } = this.#runtime;
    const { name: receiver, next, send } = this.#options;
    const post = next();
    this.#isWanted = false;
    const { problem, code } = (post && (await send(post.body, signal))) ?? {};
    this.#timer = undefined;
    if (!post || signal.aborted) return;
    metrics.messages.inc({ receiver, result: problem ? 'failed' : 'sent' });
    const now = client.clock.now();
    if (problem) {
      this.#failures++;
      if (code === 400 || code === 413) post.rejected?.();
      this.#delivery = { failingSince: now, ...this.#delivery, problem };
      log.warn({ receiver, error: problem }, 'a message was not taken; will retry');
    } else {
      [this.#failures, this.#delivery] = [0, { sentAt: now }];
      post.taken();
    }
    if (problem ?? this.#isWanted) this.wake();
  }
}
