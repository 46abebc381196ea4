import { MINUTE } from '../../../base/duration.js';
import type { Context } from '../../../engine/context.js';
import { type Guard, type Hold, RENEW_HOLD_MS, type Wake } from '../../../engine/guards.js';
import { isRefusal } from '../../../kube/api/api-error.js';
import { fieldEquals } from '../../../kube/api/client.js';
import { watchObject } from '../../../kube/cache/watch-object.js';
import { SharedReads } from '../../../kube/queue/shared-reads.js';
import { KINDS } from '../../../model/kinds.js';
import type { RawConfigMap } from '../../../model/raw.js';
import type { Scope } from '../../../model/scope.js';
import { metrics, readAtScrape } from '../../../telemetry/metrics.js';
import { describePause, type Pause, PAUSE_MAP, pauseOver, pausesIn, unreadablePause } from '../pause.js';

/** The watch spares a paused plan its turn and its reads. Only the live read lets a plan through. */
export class PauseGuard implements Guard {
  readonly shownBy = 'pause';
  readonly #context: Context;
  readonly #reads = new SharedReads(() => this.#read());
  #watched: readonly Pause[] = [];

  constructor(context: Context, wake: Wake) {
    this.#context = context;
    const { cache, log, now, signal } = context;
    watchObject<RawConfigMap>(context, KINDS.ConfigMap, { ...cache.installation, name: PAUSE_MAP }, (map) => {
      const pauses = pausesIn(map?.data);
      if (pauses.length + this.#watched.length > 0) log.info({ pauses: pauses.map(describePause) }, 'pauses changed');
      this.#watched = pauses;
      wake();
    });
    readAtScrape(metrics.pauses, signal, () => {
      const inForce = this.#watched.filter(({ until }) => until > now());
      const namespaces = inForce.filter(({ namespace }) => namespace !== undefined).length;
      return { cluster: inForce.length - namespaces, namespace: namespaces };
    });
  }

  holds(scope: Scope): Hold | undefined {
    return this.#holdBy(this.#watched, scope, RENEW_HOLD_MS);
  }

  /** If only this read knows of the pause, the watch cannot be relied on to tell of its end. */
  async beforeWrite(scope: Scope): Promise<Hold | undefined> {
    return this.#holdBy(await this.#reads.read('', []), scope, MINUTE);
  }

  #holdBy(pauses: readonly Pause[], { object }: Scope, atMostMs: number): Hold | undefined {
    const now = this.#context.now();
    const pause = pauseOver(pauses, object, now);
    if (!pause) return undefined;
    const shown = { by: this.shownBy, type: 'Normal', reason: 'Paused', because: describePause(pause) } as const;
    return { retryAt: Math.min(pause.until, now + atMostMs), shown };
  }

  /** A list, since the service may get no ConfigMap. */
  async #read(): Promise<Pause[]> {
    const { cache, client, signal } = this.#context;
    const selection = {
      namespace: cache.installation.namespace,
      fieldSelector: fieldEquals('metadata.name', PAUSE_MAP),
    };
    try {
      return pausesIn((await client.list<RawConfigMap>(KINDS.ConfigMap, selection, { signal }))[0]?.data);
    } catch (error) {
      if (isRefusal(error)) return [unreadablePause(error.message)];
      throw error;
    }
  }
}
