import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';
import { backoffMs, OUTAGE_CEILING_MS } from '../../base/retry.js';
import { pluralOf, type Resource } from '../../model/kinds.js';
import type { RawObject } from '../../model/raw.js';
import type { Logger } from '../../telemetry/logger.js';
import { metrics } from '../../telemetry/metrics.js';
import { ApiError, hasCode, isOutage, type Status } from '../api/api-error.js';
import { linesOf } from '../api/bodies.js';
import type { KubeClient, Selection } from '../api/client.js';

// The server ends each watch on time, so one that outlasts its term has gone silent.
const WATCH_SECONDS = { least: 45, spread: 15, grace: 10 };

export interface WatchSink<T> {
  /** An object exists in this state. A relist repeats those that did not change. */
  put(object: T): void;
  remove(object: T): void;
  /** A list begins. */
  listing?(): void;
  /** The list is whole: whatever was not put since `listing` no longer exists. */
  listed?(): void;
  /** A watch is open. */
  watching?(): void;
  failed?(error: unknown): void;
}

type WatchEvent<T> = { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T } | WatchError;
interface WatchError {
  type: 'ERROR';
  object: Status;
}

/**
 * Lists, then watches from there, until the signal aborts; it never rejects. The sink sees every object's latest
 * state in the end, but not each state on the way: a relist skips what happened while we were away.
 */
export async function listWatch<T extends { metadata?: { resourceVersion?: string } } = RawObject>(
  client: KubeClient,
  resource: Resource,
  selection: Selection,
  sink: WatchSink<T>,
  signal: AbortSignal,
): Promise<void> {
  let resourceVersion: string | undefined;
  let failures = 0;
  let wasAway = false;
  /** The last watch brought something, if only a bookmark, and the server ended it. */
  let endedWell = true;

  async function list(): Promise<string> {
    let listedAt = '';
    sink.listing?.();
    for await (const page of client.pages<T>(resource, selection, { signal })) {
      for (const item of page.items) sink.put(item);
      listedAt = page.metadata.resourceVersion;
    }
    sink.listed?.();
    return listedAt;
  }

  // Once etcd is restored from a backup, a watch from a later version opens without an error and stays silent.
  async function isAhead(version: string): Promise<boolean> {
    return Number(version) > Number(await client.latestVersion(resource, selection, { signal }));
  }

  async function watch(from: string): Promise<void> {
    const timeoutSeconds = WATCH_SECONDS.least + Math.floor(Math.random() * WATCH_SECONDS.spread);
    const silenceMs = (timeoutSeconds + WATCH_SECONDS.grace) * 1000;
    endedWell = false;
    const term = { resourceVersion: from, timeoutSeconds };
    const response = await client.watch(resource, selection, term, { signal, silenceMs });
    sink.watching?.();
    for await (const line of linesOf(response)) {
      // An error in the stream may come again at the same place for ever, so the way past it is a list.
      resourceVersion = undefined;
      const event = JSON.parse(line) as WatchEvent<T>;
      if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object);
      if (event.type === 'DELETED') sink.remove(event.object);
      else if (event.type !== 'BOOKMARK') sink.put(event.object);
      resourceVersion = event.object.metadata?.resourceVersion;
      failures = 0;
      endedWell = true;
    }
  }

  const running = (): boolean => !signal.aborted;
  while (running()) {
    const startedAt = performance.now();
    let isAway = false;
    try {
      if (resourceVersion !== undefined && !endedWell) {
        const from: string = resourceVersion;
        // An API server that gives no answer may come back with another history, which may have passed our version.
        resourceVersion = undefined;
        const isLost = await isAhead(from).catch((error: unknown) => {
          if (hasCode(error, 429)) resourceVersion = from;
          throw error;
        });
        if (!isLost) resourceVersion = from;
      }
      resourceVersion ??= await list();
      await watch(resourceVersion);
    } catch (error) {
      endedWell = false;
      // An API server that is starting refuses everyone until it has read the roles.
      isAway = isOutage(error) || hasCode(error, 401, 403);
      // 410: our version was compacted away. 504: it is ahead of the server's.
      if (hasCode(error, 410, 504)) resourceVersion = undefined;
      if (running() && !hasCode(error, 410)) sink.failed?.(error);
    }
    // The failures of an outage are not held against the first one after it, which is often a 410.
    if (wasAway && !isAway) failures = 0;
    wasAway = isAway;
    // A watch that ends at once, however politely, must not be reopened in a tight loop.
    failures = performance.now() - startedAt > 10_000 ? 0 : failures + 1;
    const ceilingMs = isAway ? OUTAGE_CEILING_MS : 10_000;
    if (failures > 0) await sleep(backoffMs(failures, 50, ceilingMs), undefined, { signal }).catch(() => undefined);
  }
}

/** The part of a sink that reports on its watch. A run of failures is logged once. */
export function watchHealth(watched: Resource, log: Logger): Required<Pick<WatchSink<unknown>, 'watching' | 'failed'>> {
  const resource = pluralOf(watched);
  let lastError: string | undefined;
  return {
    watching() {
      metrics.watchUp.set({ resource }, 1);
      if (lastError) log.info({ resource }, 'watching again');
      lastError = undefined;
    },
    failed(cause) {
      metrics.watchUp.set({ resource }, 0);
      metrics.watchErrors.inc({ resource });
      const error = messageOf(cause);
      if (error !== lastError) log.warn({ resource, error }, 'cannot watch; will retry');
      lastError = error;
    },
  };
}
