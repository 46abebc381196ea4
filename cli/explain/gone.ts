import { DAY } from '../../src/base/duration.js';
import { UserError } from '../../src/base/errors.js';
import { nameOf } from '../../src/base/text.js';
import { type Entry, KEPT_FOR_MS } from '../../src/features/history/entries.js';
import { namespaceOf, type ObjectName } from '../../src/model/objects.js';
import { describeFreedBy, entriesAbout, readHistory, shownEntry } from '../shared/history.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { print, printJson } from '../shared/output.js';
import type { Reading } from '../shared/reading.js';
import { describeMissing } from '../shared/subject.js';

/** Answers from the history. `refusal` is what kept the user from seeing whether the object is there. */
export async function explainGone(
  reading: Reading,
  subject: ObjectName,
  options: ClusterOptions,
  refusal?: Error,
): Promise<number> {
  const [object, namespace] = [nameOf(subject), namespaceOf(subject)];
  const entries = entriesAbout(await readHistory(reading, namespace), object);
  const last = entries.findLast(({ action }) => action.endsWith('delete'));
  // Rights in a namespace go with it. Any other refusal is what it seems.
  if (refusal && last?.object !== `namespace/${namespace}`) throw refusal;
  if (!last && !entries.some((entry) => entry.object === object)) {
    reading.noteGaps();
    const known = reading.isComplete ? `, and the history of the last ${KEPT_FOR_MS / DAY} days has nothing on it` : '';
    throw new UserError(describeMissing(subject) + known);
  }

  if (options.output === 'json') {
    printJson({ object, namespace, gone: true, entries: entries.map(shownEntry), unread: reading.gaps });
  } else {
    const missing = refusal
      ? `The namespace ${namespace} was deleted, and you have no rights there now`
      : describeMissing(subject).replace(/^t/, 'T');
    print(`${missing}.`, '', 'What happened', ...entries.map(linesOf));
    if (!last) print('', 'The history does not have its delete: somebody else made that, or it went with its owner.');
    else if (last.object !== object) print('', 'If it was there at that time, it went with its namespace.');
  }
  reading.noteGaps();
  return reading.isComplete ? EXIT.ok : EXIT.incomplete;
}

function linesOf(entry: Entry): string[] {
  const { at, message, createdBy, setBy } = entry;
  const freed = describeFreedBy(entry);
  const facts = [
    createdBy && `Created by ${createdBy}.`,
    setBy && `Its lifetime was last set by ${setBy}.`,
    freed && `That freed ${freed}.`,
  ].filter(Boolean);
  return [`  - ${at}: ${message}`, ...(facts.length > 0 ? [`      ${facts.join(' ')}`] : [])];
}
