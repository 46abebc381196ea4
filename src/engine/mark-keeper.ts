import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '../base/duration.js';
import { changes, type Entries, toMergePatch } from '../model/metadata-edit.js';
import type { KubeObject } from '../model/objects.js';
import type { Context } from './context.js';
import { ObjectMemory } from './per-object.js';
import { KINDS } from '../model/kinds.js';

/** How long to leave an object alone once this many writes in a row were undone: 4 s, 32 s, then 256 s. */
export function pauseAfter(undone: number): number {
  return undone === 0 ? 0 : 4 * SECOND * 8 ** Math.min(undone - 1, 2);
}

/** Writes marks, ever more seldom while something undoes them. Its user goes by memory meanwhile. */
export class MarkKeeper {
  readonly #context: Context;
  /** By UID: the last write, and how many in a row will have been undone if that is too. */
  readonly #last: ObjectMemory<{ readonly edit: Entries; readonly undone: number; readonly at: number }>;

  constructor(context: Context) {
    this.#context = context;
    this.#last = new ObjectMemory(context);
  }

  /** Gives the wait, if the object lacks these marks and is to be left alone for now. A version makes it conditional. */
  async keep(object: KubeObject, edit: Entries, resourceVersion?: string): Promise<number | undefined> {
    const { client, signal, now } = this.#context;
    if (!changes(object, { annotations: edit })) return undefined;
    const last = this.#last.get(object.uid);
    // The same write was undone, or the cache has yet to show it. News is never held up.
    const undone = last && isDeepStrictEqual(last.edit, edit) ? last.undone : 0;
    const wait = (last?.at ?? 0) + pauseAfter(undone) - now();
    if (wait > 0) return wait;
    const metadata = { uid: object.uid, resourceVersion, annotations: toMergePatch(edit) };
    await client.patch(KINDS[object.kind], object, 'merge', { metadata }, { signal });
    this.#last.set(object.uid, { edit, undone: undone + 1, at: now() });
    return undefined;
  }
}
