import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const NEWLINE = 0x0a;

/** Takes one body after another into the same memory: V8 frees what has lived a while only by a full collection. */
export class BodyBuffer {
  #room = Buffer.alloc(0);

  /** The whole body, unzipped, until the next read; or undefined, with the rest unread, once it is past `mostBytes`. */
  async readUpTo(response: IncomingMessage, mostBytes: number): Promise<Buffer | undefined> {
    let bytes = 0;
    for await (const chunk of unzipped(response) as AsyncIterable<Buffer>) {
      const needed = bytes + chunk.length;
      if (needed > mostBytes) return undefined;
      if (needed > this.#room.length) this.#room = Buffer.concat([this.#room], 2 * needed);
      bytes += chunk.copy(this.#room, bytes);
    }
    return this.#room.subarray(0, bytes);
  }
}

/** Holds one line at a time, and copies it once however many chunks it spans. What no newline ends was cut off. */
export async function* linesOf(stream: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const begun: Buffer[] = [];
  for await (let chunk of stream) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      const last = chunk.subarray(0, end);
      yield (begun.length > 0 ? Buffer.concat([...begun.splice(0), last]) : last).toString();
      chunk = chunk.subarray(end + 1);
    }
    if (chunk.length > 0) begun.push(chunk);
  }
}

// A failure of either stream surfaces in the one that is read.
function unzipped(response: IncomingMessage): Readable {
  return response.headers['content-encoding'] ? pipeline(response, createGunzip(), () => undefined) : response;
}
