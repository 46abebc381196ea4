import { unescape } from 'node:querystring';
import type { Dispatcher } from 'undici';
import { MINUTE, SECOND } from '../../../base/duration.js';
import { backoffMs } from '../../../base/retry.js';
import type { Runtime } from '../../../kube/api/runtime.js';
import type { Delivery } from '../../../model/bulletin.js';
import { NAME } from '../../../model/names.js';
import { metrics } from '../../../telemetry/metrics.js';

const PATIENCE_MS = 10 * SECOND;
/** What one command brings about goes into one post. */
const GATHER_MS = SECOND;

/** A body, and what to do once it has been taken. */
export interface Post {
  readonly body: object;
  readonly taken: () => void;
}

interface Options {
  readonly name: 'notify' | 'alertmanager';
  readonly url: URL;
  /** The least time between two posts that are taken. */
  readonly everyMs: number;
  readonly sentAt?: number;
  /** Undefined if there is nothing to send. */
  readonly next: () => Post | undefined;
}

let dispatcher: Dispatcher | undefined;

/** Posts to one address, one post at a time, until each is taken. The address is a secret: it is in no error and no log. */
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
    this.#timer = setTimeout(() => void this.#send(), wait);
  }

  async #send(): Promise<void> {
    const { client, log, signal } = this.#runtime;
    const { name: receiver, next } = this.#options;
    this.#isWanted = false;
    const problem = await this.#post(next).catch(describeFailure);
    if (signal.aborted) return;
    this.#timer = undefined;
    this.#failures = problem ? this.#failures + 1 : 0;
    if (problem) {
      const { failingSince = client.clock.now(), sentAt } = this.#delivery;
      this.#delivery = { sentAt, failingSince, problem };
      metrics.messages.inc({ receiver, result: 'failed' });
      log.warn({ receiver, error: problem }, 'a message was not taken; will retry');
    }
    if (problem ?? this.#isWanted) this.wake();
  }

  /** Gives the problem, if there is one. */
  async #post(next: Options['next']): Promise<string | undefined> {
    const { client, signal } = this.#runtime;
    const { name: receiver, url } = this.#options;
    // Only a service that has a receiver pays for loading it.
    const { EnvHttpProxyAgent, request } = await import('undici');
    const post = next();
    if (!post) return undefined;
    const account = unescape(`${url.username}:${url.password}`);
    const authorization = account === ':' ? undefined : `Basic ${Buffer.from(account).toString('base64')}`;
    const patience = new AbortController();
    const giveUp = (): void => patience.abort();
    const timer = setTimeout(giveUp, PATIENCE_MS);
    signal.addEventListener('abort', giveUp);
    try {
      const { statusCode, body } = await request(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'user-agent': NAME, authorization },
        body: JSON.stringify(post.body),
        dispatcher: (dispatcher ??= new EnvHttpProxyAgent()),
        signal: patience.signal,
        reset: true,
      });
      body.on('error', () => undefined).destroy();
      if (statusCode >= 300)
        return `it answered ${statusCode}${statusCode < 400 ? ', and no redirect is followed' : ''}`;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
    this.#delivery = { sentAt: client.clock.now() };
    metrics.messages.inc({ receiver, result: 'sent' });
    post.taken();
    return undefined;
  }
}

/** An error's own message would name the host. */
function describeFailure(error: unknown): string {
  const { name, code } = error as NodeJS.ErrnoException;
  return name === 'AbortError'
    ? `it did not answer within ${PATIENCE_MS / SECOND} s`
    : `it cannot be reached: ${code ?? name}`;
}
