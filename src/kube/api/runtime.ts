import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../base/errors.js';
import { backoffMs } from '../../base/retry.js';
import type { Logger } from '../../telemetry/logger.js';
import { ApiError } from './api-error.js';
import type { KubeClient } from './client.js';

/** What every long-running part needs. It stops when the signal aborts. */
export interface Runtime {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Repeats a step through lost connections and an overloaded API server. An answer that will not change is thrown. */
export async function persist<T>(log: Logger, step: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await step();
    } catch (error) {
      const isFinal = error instanceof ApiError ? error.code < 500 && error.code !== 429 : error instanceof UserError;
      if (isFinal) throw error;
      log.warn({ error: messageOf(error) }, 'cannot start yet; will retry');
      await sleep(backoffMs(failures, 100, 5000));
    }
  }
}
