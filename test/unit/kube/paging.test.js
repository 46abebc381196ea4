import { Readable } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import t from 'tap';
import { pagesOf } from '#dist/src/kube/api/paging.js';

const NAMES = Array.from({ length: 7 }, (_, index) => `é-${index}`);
const builtIn = (metadata, items) => ({ kind: 'PodList', metadata, items });
const custom = (metadata, items) => ({ items, kind: 'WidgetList', metadata });

/** Pages of two, in chunks of one byte. Each object has a field that looks like a list's token. */
function listOf(shape, failsAt) {
  const asked = [];
  async function read({ limit, continue: token = '0' }) {
    const from = Number(token);
    if (asked.includes(from)) throw new Error(`the page from ${from} was asked for twice`);
    asked.push(from);
    if (from === failsAt) throw new Error('expired');
    const items = NAMES.slice(from, from + limit).map((name) => ({ name, continue: '0' }));
    const body = JSON.stringify(shape({ continue: from + limit < NAMES.length ? `${from + limit}` : '' }, items));
    return Object.assign(Readable.from([...Buffer.from(body)].map((byte) => Buffer.of(byte))), { headers: {} });
  }
  return { asked, pages: pagesOf(2, read) };
}

for (const [name, shape] of Object.entries({ 'built-in': builtIn, custom })) {
  t.test(`each object of a ${name} kind comes once, and each page is asked for once`, async (t) => {
    const { asked, pages } = listOf(shape);
    const names = [];
    for await (const { items } of pages) names.push(...items.map((item) => item.name));
    t.same(names, NAMES);
    t.same(asked, [0, 2, 4, 6]);
  });
}

t.test('the next page is on its way while one is being read', async (t) => {
  const { asked, pages } = listOf(builtIn);
  await pages.next();
  t.same(asked, [0, 2]);
});

t.test('a page that fails does so only for a caller who gets that far', async (t) => {
  const { pages } = listOf(builtIn, 2);
  t.equal((await pages.next()).value.items.length, 2);
  await turn();
  await t.rejects(pages.next(), /expired/);
});
