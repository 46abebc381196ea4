import type { IncomingMessage } from 'node:http';
import { setImmediate as turn } from 'node:timers/promises';
import { BodyBuffer } from './bodies.js';

const PAGE_BYTES = { aim: 2 * 2 ** 20, most: 4 * 2 ** 20 };
/** A list of a built-in kind has its metadata before its items. */
const TOKEN_IN_HEAD = /^[^[]*"continue":"([^"\\]+)"/;
const HEAD_BYTES = 4096;

export interface Page<T> {
  readonly items: T[];
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

interface Query {
  readonly limit: number;
  readonly continue?: string;
}

type Read = (query: Query) => Promise<IncomingMessage>;

/** A page that is not parsed yet, and how many objects the one after it may have. */
interface Fetched {
  readonly body: Buffer;
  readonly fitting: number;
}

/** Each page is asked for before the last is parsed, so that the API server and we work at the same time. */
export async function* pagesOf<T>(mostItems: number, read: Read): AsyncGenerator<Page<T>> {
  let [buffer, spare] = [new BodyBuffer(), new BodyBuffer()];
  let coming = fetchPage(read, { limit: mostItems }, buffer);
  for (;;) {
    const { body, fitting } = await coming;
    const limit = Math.min(fitting, mostItems);
    [buffer, spare] = [spare, buffer];
    const early = TOKEN_IN_HEAD.exec(body.toString('utf8', 0, HEAD_BYTES))?.[1];
    if (early) {
      coming = fetchPage(read, { limit, continue: early }, buffer);
      // The caller may stop at this page.
      coming.catch(() => undefined);
      // The request leaves only once the event loop turns.
      await turn();
    }
    const page = pageIn<T>(body);
    yield page;
    if (!page.metadata.continue) return;
    if (!early) coming = fetchPage(read, { limit, continue: page.metadata.continue }, buffer);
  }
}

/**
 * The API server bounds a page by its objects, each of which may hold megabytes. So a page that turns out too long is
 * dropped and asked for again with fewer, and each page is sized by the one before. One object is taken at any length.
 */
async function fetchPage(read: Read, query: Query, buffer: BodyBuffer): Promise<Fetched> {
  const { limit } = query;
  const body = await buffer.readUpTo(await read(query), limit > 1 ? PAGE_BYTES.most : Infinity);
  if (!body) return fetchPage(read, { ...query, limit: Math.ceil(limit / 10) }, buffer);
  return { body, fitting: Math.max(Math.min(Math.floor((limit * PAGE_BYTES.aim) / body.length), limit * 2), 1) };
}

/** Not in the generator, which would keep the text for as long as it waits. */
function pageIn<T>(body: Buffer): Page<T> {
  const { metadata, items } = JSON.parse(body.toString()) as Omit<Page<T>, 'items'> & { items: T[] | null };
  return { metadata, items: items ?? [] };
}
