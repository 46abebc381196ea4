import { DAY } from '../../src/base/duration.js';
import { nameOf } from '../../src/base/text.js';
import { type Entry, KEPT_FOR_MS } from '../../src/features/history/entries.js';
import { describeFreed, type Freed } from '../../src/model/requests.js';
import { describeFreedBy, readHistory, shownEntry } from '../shared/history.js';
import { parseObjectName, refuseMalformed } from '../shared/object-name.js';
import { EXIT } from '../shared/options.js';
import { print, printJson, table } from '../shared/output.js';
import { Reading } from '../shared/reading.js';
import type { Selection } from '../shared/selection.js';

export async function history(options: Selection, words: readonly string[]): Promise<number> {
  const [verb, typed] = ['look up', words.join('/')];
  if (typed) refuseMalformed(verb, typed);
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  const subject = typed ? parseObjectName(verb, typed, installed.leader) : undefined;
  const chosen = options.allNamespaces ? undefined : (options.namespace ?? client.contextNamespace);
  const namespace = subject?.kind === 'Namespace' ? subject.name : chosen;
  const entries = (await readHistory(reading, namespace)).filter(
    ({ object }) => !subject || object === nameOf(subject),
  );

  const [totals, complete] = [totalsOf(entries), reading.isComplete];
  if (options.output === 'json')
    printJson({ complete, entries: entries.map(shownEntry), totals, unread: reading.gaps });
  else {
    const header = ['WHEN', 'NAMESPACE', 'OBJECT', 'ACTION', 'CREATED BY', 'SET BY', 'FREED', 'WHY'];
    if (entries.length > 0) print(table([header, ...entries.map(rowOf)]), '');
    const where = `${subject ? `For ${nameOf(subject)} in` : 'In'} ${namespace ?? 'all namespaces'}, in the last ${KEPT_FOR_MS / DAY} days`;
    const { deleted, failed, slept, freed } = totals;
    const sums = `${deleted} deleted, ${failed} failed, ${slept} put to sleep. Requests freed: ${describeFreed(freed)}`;
    print(
      `${where}: ${entries.length > 0 ? sums : 'nothing was deleted, failed or put to sleep'}.${complete ? '' : ' The list is incomplete.'}`,
    );
  }
  reading.noteGaps();
  return complete ? EXIT.ok : EXIT.incomplete;
}

function totalsOf(entries: readonly Entry[]): { deleted: number; failed: number; slept: number; freed: Freed } {
  const amountOf = (...actions: string[]): number => entries.filter(({ action }) => actions.includes(action)).length;
  const sum = (field: keyof Freed): number =>
    Math.round(1000 * entries.reduce((total, { freed }) => total + freed[field], 0)) / 1000;
  return {
    deleted: amountOf('delete', 'force-delete'),
    failed: amountOf('fail'),
    slept: amountOf('sleep'),
    freed: { cpuCores: sum('cpuCores'), memoryBytes: sum('memoryBytes') },
  };
}

function rowOf(entry: Entry): string[] {
  const { at, namespace, object, action, createdBy = '-', setBy = '-', message } = entry;
  // The columns before it have said the rest.
  const why = message.replace(/^.*? because /s, '');
  return [
    at,
    namespace,
    object,
    action,
    createdBy,
    setBy,
    describeFreedBy(entry)?.replace(' of memory', '') ?? '-',
    why,
  ];
}
