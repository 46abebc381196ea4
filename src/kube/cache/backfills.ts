import { allEnded } from '../../base/retry.js';
import { type Kind, KINDS } from '../../model/kinds.js';
import type { Mode } from '../../model/scope.js';
import type { Runtime } from '../api/runtime.js';
import { WorkQueue } from '../queue/work-queue.js';
import type { KindCache } from './kind-cache.js';

/** Fetches what the cache passed over in a namespace that has opted in, and forgets that of one that has gone. */
export class Backfills {
  readonly #runtime: Runtime;
  readonly #kinds: ReadonlyMap<Kind, KindCache>;
  /** Undefined if the cache has no such Namespace. */
  readonly #modeOf: (name: string) => Mode | undefined;
  readonly #queue: WorkQueue;

  constructor(runtime: Runtime, kinds: ReadonlyMap<Kind, KindCache>, modeOf: (name: string) => Mode | undefined) {
    this.#runtime = runtime;
    this.#kinds = kinds;
    this.#modeOf = modeOf;
    this.#queue = new WorkQueue({ ...runtime, name: 'opt-in', concurrency: 2, handle: (name) => this.#settle(name) });
  }

  add(name: string): void {
    this.#queue.add(name, name);
  }

  has(name: string): boolean {
    return this.#queue.has(name);
  }

  /** A kind that cannot be listed just now holds up no other. */
  async #settle(name: string): Promise<undefined> {
    if (!this.#modeOf(name)) await this.#forget(name);
    if ((this.#modeOf(name) ?? 'off') === 'off') return;
    await allEnded([...this.#kinds.values()].map((each) => each.backfill(name)));
  }

  /** What was passed over may belong to a new Namespace of this name, which its watch has yet to bring. */
  async #forget(name: string): Promise<void> {
    const { client, signal } = this.#runtime;
    const undo = [...this.#kinds.values()].flatMap((each) => each.forgetNamespace(name) ?? []);
    if (undo.length === 0) return;
    let isGone = false;
    try {
      isGone = !(await client.get(KINDS.Namespace, { name }, { signal }));
    } finally {
      if (!isGone) for (const each of undo) each();
    }
  }
}
