import { messageOf } from '../../base/errors.js';
import { backoffMs, OUTAGE_CEILING_MS } from '../../base/retry.js';
import type { Logger } from '../../telemetry/logger.js';
import { metrics } from '../../telemetry/metrics.js';
import { isOutage, isStale, NotSent, retryAfterOf } from '../api/api-error.js';
import { PolicyRefusal } from '../api/policy-refusals.js';
import { AdaptiveLimit } from './adaptive-limit.js';
import { FairQueue } from './fair-queue.js';

// setTimeout fires at once past 2^31 ms. Waking early is harmless: the handler asks to be called again.
const LONGEST_TIMER_MS = 3_600_000;
/** A timer takes a millisecond and a turn of the event loop at least, so shorter pauses are saved up. */
const SHORTEST_PAUSE_MS = 10;

export interface WorkQueueOptions {
  readonly name: string;
  readonly concurrency: number;
  /** How far a 429 may narrow it. */
  readonly leastConcurrency?: number;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** Resolves when the key is done, or to the milliseconds after which it is due again; rejects to be retried. */
  readonly handle: (key: string) => Promise<number | undefined>;
}

interface Entry {
  readonly key: string;
  readonly namespace: string;
  state: 'asleep' | 'ready' | 'running' | 'running-again';
  failures: number;
  timer?: NodeJS.Timeout;
}

/** Keys to reconcile. Duplicates merge, a key never runs twice at once, and namespaces take turns. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #ready = new FairQueue<Entry>(({ namespace }) => namespace);
  readonly #limit: AdaptiveLimit;
  #running = 0;
  #dispatchPending = false;
  #paused = false;
  #owedMs = 0;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
    // A wide queue is one whose runs mostly wait, so a 429 must not narrow it to one.
    this.#limit = new AdaptiveLimit(
      options.concurrency,
      options.leastConcurrency ?? Math.ceil(options.concurrency / 8),
    );
    options.signal.addEventListener('abort', () => {
      for (const { timer } of this.#entries.values()) clearTimeout(timer);
      metrics.queueDepth.set({ queue: options.name }, 0);
    });
  }

  /** A later call replaces an earlier call's delay. */
  add(namespace: string, key: string, delayMs = 0): void {
    let entry = this.#entries.get(key);
    if (!entry) this.#entries.set(key, (entry = { key, namespace, state: 'asleep', failures: 0 }));
    if (entry.state === 'running') entry.state = 'running-again';
    else if (entry.state === 'asleep') this.#wakeAfter(entry, delayMs);
  }

  /** From `add` until its handler is done with it. */
  has(key: string): boolean {
    return this.#entries.has(key);
  }

  /** Drops a key's timer. A key that is ready or running still runs. */
  cancel(key: string): void {
    const entry = this.#entries.get(key);
    if (entry?.state !== 'asleep') return;
    clearTimeout(entry.timer);
    this.#entries.delete(key);
  }

  /** Starts nothing more for a while. Called before a handler's first await, it spaces out the starts. */
  pause(milliseconds: number): void {
    const owedMs = (this.#owedMs += milliseconds);
    if (owedMs < SHORTEST_PAUSE_MS) return;
    this.#owedMs = 0;
    this.#paused = true;
    setTimeout(() => {
      this.#paused = false;
      this.#dispatchSoon();
    }, Math.ceil(owedMs)).unref();
  }

  #wakeAfter(entry: Entry, delayMs: number): void {
    clearTimeout(entry.timer);
    if (this.#options.signal.aborted) return;
    if (delayMs > 0) {
      entry.state = 'asleep';
      entry.timer = setTimeout(() => this.#wakeAfter(entry, 0), Math.min(Math.ceil(delayMs), LONGEST_TIMER_MS));
    } else {
      entry.state = 'ready';
      this.#ready.push(entry);
      this.#dispatchSoon();
    }
  }

  // Deferred, so that a burst of watch events for one key costs one run.
  #dispatchSoon(): void {
    if (this.#dispatchPending) return;
    this.#dispatchPending = true;
    setImmediate(() => this.#dispatch());
  }

  #dispatch(): void {
    const { name, signal } = this.#options;
    this.#dispatchPending = false;
    if (signal.aborted) return;
    while (this.#running < this.#limit.value && !this.#paused) {
      const entry = this.#ready.shift();
      if (!entry) break;
      void this.#run(entry);
    }
    metrics.queueDepth.set({ queue: name }, this.#ready.size);
  }

  async #run(entry: Entry): Promise<void> {
    entry.state = 'running';
    const running = ++this.#running;
    let delayMs: number | undefined;
    try {
      delayMs = await this.#options.handle(entry.key);
      entry.failures = 0;
    } catch (error) {
      delayMs = error instanceof PolicyRefusal ? error.againInMs : this.#failed(entry, error, running);
    }
    this.#running--;
    if ((entry.state as Entry['state']) === 'running-again') this.#wakeAfter(entry, 0);
    else if (delayMs !== undefined && delayMs < Infinity) this.#wakeAfter(entry, delayMs);
    else this.#entries.delete(entry.key);
    this.#dispatchSoon();
  }

  /** Gives the wait before the next try. */
  #failed(entry: Entry, error: unknown, running: number): number {
    this.#limit.failed(error, running);
    this.#report(entry, error);
    const ceilingMs = isOutage(error) ? OUTAGE_CEILING_MS : 15_000;
    return Math.max(backoffMs(++entry.failures, 100, ceilingMs), retryAfterOf(error));
  }

  #report({ key, namespace }: Entry, error: unknown): void {
    const { name, log, signal } = this.#options;
    if (signal.aborted) return;
    metrics.queueRetries.inc({ queue: name });
    // Losing a race with another writer is routine, and so is keeping to a pause.
    const isRoutine = isStale(error) || (error instanceof NotSent && error.retryAfterMs > 0);
    log[isRoutine ? 'debug' : 'warn']({ queue: name, namespace, key, error: messageOf(error) }, 'will retry');
  }
}
