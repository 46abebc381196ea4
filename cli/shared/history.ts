import { entriesIn, type Entry, inOrder } from '../../src/features/history/entries.js';
import { fieldEquals } from '../../src/kube/api/client.js';
import { KINDS } from '../../src/model/kinds.js';
import { HISTORY_MAP } from '../../src/model/names.js';
import type { RawConfigMap } from '../../src/model/raw.js';
import { describeFreed } from '../../src/model/requests.js';
import type { Gap, Reading } from './reading.js';

/** Of one namespace, with that Namespace itself, or of all. Oldest first. What may not be read is a gap. */
export async function readHistory(reading: Reading, namespace: string | undefined): Promise<Entry[]> {
  const { client, installed } = reading;
  const found: Entry[][] = [];
  const keep = (map: RawConfigMap | undefined): void =>
    void found.push(entriesIn(map, installed.namespace, client.clock.now()));
  const read = (home: string, what: string, gaps?: Gap[]): Promise<boolean> =>
    reading.attempt(
      { what, where: `in ${home}` },
      async () => keep(await client.get(KINDS.ConfigMap, { namespace: home, name: HISTORY_MAP })),
      gaps,
    );
  async function readAll(): Promise<void> {
    const fieldSelector = fieldEquals('metadata.name', HISTORY_MAP);
    for await (const { items } of client.pages<RawConfigMap>(KINDS.ConfigMap, { fieldSelector })) items.forEach(keep);
  }

  if (!namespace && (await reading.attempt({ what: 'the history', where: 'across all namespaces' }, readAll)))
    return inOrder(found.flat());
  await read(installed.namespace, 'the history of Namespaces');
  const home = namespace ?? client.contextNamespace;
  // A tenant's rights went with the namespace, and so did its history.
  const isGone = found.flat().findLast((entry) => entry.namespace === home)?.action === 'delete';
  if (home !== installed.namespace) await read(home, 'the history', isGone ? [] : undefined);
  return inOrder(found.flat().filter((entry) => entry.namespace === (namespace ?? entry.namespace)));
}

/** What became of it, and of its Namespace, which may have taken it along. */
export function entriesAbout(entries: readonly Entry[], object: string): Entry[] {
  return entries.filter((entry) => entry.object === object || entry.object === `namespace/${entry.namespace}`);
}

export function describeFreedBy({ freed }: Entry): string | undefined {
  return freed.cpuCores + freed.memoryBytes > 0 ? describeFreed(freed) : undefined;
}

/** As `-o json` prints it. */
export function shownEntry(entry: Entry): object {
  return { ...entry, finished: undefined };
}
