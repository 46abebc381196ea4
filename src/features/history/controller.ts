import { MINUTE } from '../../base/duration.js';
import { messageOf } from '../../base/errors.js';
import { entry } from '../../base/maps.js';
import type { Reconciler } from '../../engine/context.js';
import { hasCode, isRefusal } from '../../kube/api/api-error.js';
import type { Runtime } from '../../kube/api/runtime.js';
import { WorkQueue } from '../../kube/queue/work-queue.js';
import { KINDS } from '../../model/kinds.js';
import { HISTORY_MAP, NAME } from '../../model/names.js';
import type { Plan } from '../../model/plan.js';
import type { RawConfigMap } from '../../model/raw.js';
import type { Requests } from '../../model/requests.js';
import type { Scope } from '../../model/scope.js';
import { metrics } from '../../telemetry/metrics.js';
import { bounded, ENTRIES_KEY, entriesIn, type Entry, entryFor, MOST_ENTRIES, textOf, writeTimeOf } from './entries.js';

/** In all namespaces together. Finished pods and Jobs may take half. */
const MOST_WAITING = 20_000;
/** A quota or a policy may be put right. After that the entries are only in the log. */
const RETRY_REFUSED_MS = { every: MINUTE, for: 10 * MINUTE };

/** Writes what was done to the ConfigMaps of the history. It outlasts a term as leader, since each write is a compare-and-swap. */
export class History implements Reconciler {
  readonly #runtime: Runtime;
  readonly #ownNamespace: string;
  readonly #queue: WorkQueue;
  /** By the namespace that they go to. */
  readonly #waiting = new Map<string, Entry[]>();
  #size = 0;
  #batch: { firstAt: number; lastAt: number; size: number; readonly homes: Set<string> } | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(runtime: Runtime, ownNamespace: string) {
    this.#runtime = runtime;
    this.#ownNamespace = ownNamespace;
    this.#queue = new WorkQueue({ ...runtime, name: 'history', concurrency: 2, handle: (home) => this.#write(home) });
  }

  acted(scope: Scope, plan: Plan, freed: Requests): void {
    const added = entryFor(scope, plan, freed, this.#runtime.client.clock.now());
    if (this.#size >= MOST_WAITING / (added.finished ? 2 : 1)) return metrics.historyEntries.inc({ result: 'dropped' });
    const home = scope.object.namespace || this.#ownNamespace;
    const waiting = entry(this.#waiting, home, (): Entry[] => []);
    waiting.push(added);
    this.#size++;
    if (waiting.length >= 2 * MOST_ENTRIES.live) this.#leave(home, bounded(waiting), 'dropped');

    const now = performance.now();
    const batch = (this.#batch ??= { firstAt: now, lastAt: now, size: 0, homes: new Set() });
    Object.assign(batch, { lastAt: now, size: batch.size + 1 }).homes.add(home);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#endBatch(), writeTimeOf(batch) - now).unref();
  }

  /** For a shutdown: one try at all that waits. */
  async flush(): Promise<void> {
    for (const home of [...this.#waiting.keys()]) await this.#write(home).catch(() => undefined);
  }

  #endBatch(): void {
    for (const home of this.#batch?.homes ?? []) this.#queue.add(home, home);
    this.#batch = undefined;
  }

  async #write(home: string): Promise<number | undefined> {
    const { client, log } = this.#runtime;
    const written = new Set(this.#waiting.get(home));
    const [oldest] = written;
    if (!oldest) return undefined;
    let result: 'written' | 'dropped' = 'written';
    try {
      await this.#add(home, [...written]);
    } catch (error) {
      const isOver = isNamespaceGone(error);
      if (!isOver && !isRefusal(error)) throw error;
      if (!isOver) log.warn({ namespace: home, error: messageOf(error) }, 'the history cannot be written');
      if (!isOver && client.clock.now() < Date.parse(oldest.at) + RETRY_REFUSED_MS.for) return RETRY_REFUSED_MS.every;
      result = 'dropped';
    }
    this.#leave(home, this.#waiting.get(home)?.filter((each) => !written.has(each)) ?? [], result);
    return undefined;
  }

  async #add(namespace: string, entries: readonly Entry[]): Promise<void> {
    const { client, signal } = this.#runtime;
    const at = { namespace, name: HISTORY_MAP };
    const metadata = { ...at, labels: { 'app.kubernetes.io/managed-by': NAME } };
    const empty = { apiVersion: 'v1', kind: 'ConfigMap', metadata };
    const stored =
      (await client.get<RawConfigMap>(KINDS.ConfigMap, at, { signal })) ??
      // RBAC can limit an apply to one name, and not a create. With no data, it overwrites nobody's entries.
      (await client.patch<RawConfigMap>(KINDS.ConfigMap, at, 'apply', empty, { signal }));
    const data = { [ENTRIES_KEY]: textOf([...entriesIn(stored, this.#ownNamespace, client.clock.now()), ...entries]) };
    // All of its data, so that nothing else in it can take the room.
    const patch = [
      { op: 'replace', path: '/metadata/resourceVersion', value: stored.metadata?.resourceVersion },
      { op: 'add', path: '/data', value: data },
      { op: 'add', path: '/binaryData', value: {} },
    ];
    await client.patch({ ...KINDS.ConfigMap, metadataOnly: true }, at, 'json', patch, { signal });
  }

  #leave(home: string, rest: Entry[], result: 'written' | 'dropped'): void {
    const gone = (this.#waiting.get(home)?.length ?? 0) - rest.length;
    metrics.historyEntries.inc({ result }, gone);
    this.#size -= gone;
    if (rest.length > 0) this.#waiting.set(home, rest);
    else this.#waiting.delete(home);
  }
}

function isNamespaceGone(error: unknown): boolean {
  if (hasCode(error, 404)) return error.status.details?.kind === 'namespaces';
  return (
    hasCode(error, 403) &&
    (error.status.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating') ?? false)
  );
}
