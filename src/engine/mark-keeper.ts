import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '../base/duration.js';
import { changes, type MetadataEdit } from '../model/metadata-edit.js';
import type { KubeObject } from '../model/objects.js';
import type { Context } from './context.js';
import { ObjectMemory } from './per-object.js';

/** How long to leave an object alone once this many writes in a row were undone: 4 s, 32 s, then 256 s. */
export function pauseAfter(undone: number): number {
  return undone === 0 ? 0 : 4 * SECOND * 8 ** Math.min(undone - 1, 2);
}

type Write = (object: KubeObject, edit: MetadataEdit) => Promise<unknown>;

/** Writes marks, ever more seldom while something undoes them. Its user goes by memory meanwhile. */
export class MarkKeeper {
  readonly #context: Context;
  readonly #write: Write;
  /** By UID: the last write, and how many in a row will have been undone if that is too. */
  readonly #last: ObjectMemory<{ readonly edit: MetadataEdit; readonly undone: number; readonly at: number }>;

  constructor(context: Context, write: Write) {
    this.#context = context;
    this.#write = write;
    this.#last = new ObjectMemory(context);
  }

  /** Gives the wait, if the object lacks these marks and is to be left alone for now. */
  async keep(object: KubeObject, edit: MetadataEdit): Promise<number | undefined> {
    const { now } = this.#context;
    if (!changes(object, edit)) return undefined;
    const last = this.#last.get(object.uid);
    // The same write was undone, or the cache has yet to show it. News is never held up.
    const undone = last && isDeepStrictEqual(last.edit, edit) ? last.undone : 0;
    const wait = (last?.at ?? 0) + pauseAfter(undone) - now();
    if (wait > 0) return wait;
    await this.#write(object, edit);
    this.#last.set(object.uid, { edit, undone: undone + 1, at: now() });
    return undefined;
  }
}
