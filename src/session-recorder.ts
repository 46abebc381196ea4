import { formatTime, wholeSecond } from './base/time.js';
import { runOf } from './features/scratch/runs.js';
import { idlersOver } from './features/ttl/deploys.js';
import type { Runtime } from './kube/api/runtime.js';
import type { ClusterCache } from './kube/cache/cluster-cache.js';
import { LiveReads } from './kube/live-reads.js';
import { WorkQueue } from './kube/queue/work-queue.js';
import { sessionOn } from './lifetimes/evidence-marks.js';
import { KINDS } from './model/kinds.js';
import { MARKS } from './model/names.js';
import type { KubeObject } from './model/objects.js';
import { hasScratchLabel } from './model/pod-roles.js';
import { isManaged } from './model/scope.js';
import { signedMark } from './model/signed-marks.js';

const MAX_WAITING = 1000;

/**
 * Marks the run, and whatever has an `idle-ttl` over the pod, after a connection has been let through. Every replica has
 * one, and the leader learns of it from the mark.
 */
export class SessionRecorder {
  readonly #runtime: Runtime;
  readonly #cache: ClusterCache;
  readonly #key: () => string;
  readonly #queue: WorkQueue;
  readonly #usedAt = new Map<string, number>();

  constructor(runtime: Runtime, cache: ClusterCache, key: () => string) {
    this.#runtime = runtime;
    this.#cache = cache;
    this.#key = key;
    this.#queue = new WorkQueue({ ...runtime, name: 'last-used', concurrency: 4, handle: (id) => this.#write(id) });
  }

  connected(namespace: string, name: string): void {
    const known = this.#cache.index.find('Pod', namespace, name);
    const mayWait = this.#usedAt.size < MAX_WAITING && this.#cache.modeOf(namespace) !== 'off';
    if (known ? this.#concernedBy(known).length === 0 : !mayWait) return;
    const id = `${namespace}/${name}`;
    this.#usedAt.set(id, wholeSecond(this.#runtime.client.clock.now()));
    this.#queue.add(namespace, id);
  }

  #concernedBy(pod: KubeObject): KubeObject[] {
    const cache = this.#cache;
    const idlers = idlersOver(pod, cache.index).filter((each) => isManaged(cache.scopeOf(each)));
    return [...new Set([runOf(cache.scopeOf(pod))?.object ?? [], ...idlers].flat())];
  }

  async #write(id: string): Promise<undefined> {
    const { client, signal } = this.#runtime;
    const [namespace = '', name = ''] = id.split('/');
    const at = this.#usedAt.get(id);
    if (at === undefined) return;

    const pod =
      this.#cache.index.find('Pod', namespace, name) ?? (await new LiveReads(client).object('Pod', namespace, name));
    // Another replica may have recorded a later connection while this write was being retried.
    const behind = (pod ? this.#concernedBy(pod) : []).filter((each) => (sessionOn(each, this.#key())?.at ?? 0) < at);
    const writes = behind.map((object) => {
      const annotations = {
        [MARKS.lastSession]: signedMark(object, MARKS.lastSession, { at, pod: name }, this.#key()),
        [MARKS.lastUsed]: hasScratchLabel(object) ? formatTime(at) : undefined,
      };
      return client.patch(
        KINDS[object.kind],
        object,
        'merge',
        { metadata: { uid: object.uid, annotations } },
        { signal },
      );
    });
    await Promise.all(writes);
    if (this.#usedAt.get(id) === at) this.#usedAt.delete(id);
  }
}
