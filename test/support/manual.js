// The manual, for the tests that hold it to the product.
import { readdirSync, readFileSync } from 'node:fs';

export const ROOT = new URL('../../', import.meta.url);
export const PAGES = ['README.md', ...readdirSync(new URL('docs', ROOT)).map((name) => `docs/${name}`)];

export const read = (path) => readFileSync(new URL(path, ROOT), 'utf8');
export const page = (name) => read(`docs/${name}.md`);

const FENCED = /^```\w*\n([^]*?)^```/gm;

export const blocksIn = (text) => [...text.matchAll(FENCED)].map(([, block]) => block);
export const headingsIn = (text, hashes = '#+') => text.replace(FENCED, '').match(RegExp(`(?<=^${hashes} ).*`, 'gm'));

/** Up to the next heading of any level. */
export const section = (name, heading) =>
  page(name)
    .split(`# ${heading}\n`)[1]
    .split(/\n##+ /)[0];
