import { formatTime } from '../../../base/time.js';
import type { Runtime } from '../../../kube/api/runtime.js';
import type { ClusterCache } from '../../../kube/cache/cluster-cache.js';
import { LiveReads } from '../../../kube/live-reads.js';
import { WorkQueue } from '../../../kube/queue/work-queue.js';
import { KINDS } from '../../../model/kinds.js';
import { MARKS } from '../../../model/names.js';
import { lastUseOf, runOf } from '../runs.js';

const MAX_WAITING = 1000;

/** Writes `last-used` on a scratch pod or parent, after the connection has been let through. Every replica has one. */
export class UseRecorder {
  readonly #runtime: Runtime;
  readonly #cache: ClusterCache;
  readonly #queue: WorkQueue;
  readonly #usedAt = new Map<string, number>();

  constructor(runtime: Runtime, cache: ClusterCache) {
    this.#runtime = runtime;
    this.#cache = cache;
    this.#queue = new WorkQueue({ ...runtime, name: 'last-used', concurrency: 4, handle: (key) => this.#write(key) });
  }

  connected(namespace: string, name: string): void {
    const known = this.#cache.index.find('Pod', namespace, name);
    const mayWait = this.#usedAt.size < MAX_WAITING && this.#cache.modeOf(namespace) !== 'off';
    if (known ? !runOf(this.#cache.scopeOf(known)) : !mayWait) return;
    const key = `${namespace}/${name}`;
    this.#usedAt.set(key, this.#runtime.client.clock.now());
    this.#queue.add(namespace, key);
  }

  async #write(key: string): Promise<undefined> {
    const { client, signal } = this.#runtime;
    const [namespace = '', name = ''] = key.split('/');
    const usedAt = this.#usedAt.get(key);
    if (usedAt === undefined) return;

    const pod =
      this.#cache.index.find('Pod', namespace, name) ?? (await new LiveReads(client).object('Pod', namespace, name));
    const mark = formatTime(usedAt);
    const run = pod && runOf(this.#cache.scopeOf(pod))?.object;
    // Another replica may have recorded a later connection while this write was being retried.
    if (run && (lastUseOf(run, client.clock.now()) ?? 0) < usedAt) {
      const metadata = { uid: run.uid, annotations: { [MARKS.lastUsed]: mark } };
      await client.patch(KINDS[run.kind], run, 'merge', { metadata }, { signal });
    }
    if (this.#usedAt.get(key) === usedAt) this.#usedAt.delete(key);
  }
}
