import { count } from '../../src/base/text.js';
import {
  type Leak,
  type Traces,
  tracesOf,
  findingsAmong,
  FAILING_LEAKS,
  LEAKS,
  FINDINGS,
} from '../../src/inspect/findings.js';
import { kindsWith, OTHER_KINDS } from '../../src/model/kinds.js';
import { hasOurFinalizer, isParent, isPod } from '../../src/model/objects.js';
import { EXIT } from '../shared/options.js';
import { print, printJson, rowOf, section, shown, type ShownFinding } from '../shared/output.js';
import { type Gap, Reading } from '../shared/reading.js';
import { readWorkloads, type Selection } from '../shared/selection.js';
import { findStrayFinalizers } from '../shared/stray-finalizers.js';

export interface ScanOptions extends Selection {
  readonly exitCode?: boolean;
  readonly failOn?: readonly Leak[];
}

export async function scan(options: ScanOptions): Promise<number> {
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  const traces = new Map<string, Traces>();
  reading.observe = (object, raw) => traces.set(object.uid, tracesOf(object, raw));
  const { namespace, isSelected } = await readWorkloads(reading, options, kindsWith('dropped'), OTHER_KINDS);
  for (const stray of await findStrayFinalizers(client, namespace)) reading.index.put(stray);
  await reading.refusals();
  const snapshot = reading.snapshot();
  const objects = [...reading.index.all()].filter(isSelected);
  const [pods, parents] = [objects.filter(isPod), objects.filter(isParent)];
  if ('unread' in installed.leader && parents.some(hasOurFinalizer)) {
    reading.gaps.push({ what: 'whether the service runs', why: installed.leader.unread });
  }
  const findings = shown(findingsAmong(objects, snapshot, traces), options);

  const failing: readonly Leak[] =
    (options.exitCode ?? options.failOn) ? [...FAILING_LEAKS, ...(options.failOn ?? [])] : [];
  const unchecked = reading.extraGaps.flatMap((gap) => leaksThatNeed(gap).map((leak) => ({ leak, ...gap })));
  const complete = reading.isComplete && !unchecked.some(({ leak }) => failing.includes(leak));
  if (options.output === 'json') {
    const scanned = { namespace, pods: pods.length, parents: parents.length };
    printJson({ complete, scanned, findings, unread: reading.gaps, unchecked });
  } else {
    for (const leak of LEAKS) printSection(leak, findings);
    const amount = `${count(pods.length, 'pod')} and ${count(parents.length, 'parent')}`;
    const where = namespace ? ` in ${namespace}` : complete ? ' in all namespaces' : '';
    const found = findings.length > 0 ? count(findings.length, 'finding') : 'Nothing found';
    print(`${found} among ${amount}${where}.${complete ? '' : ' The scan is incomplete.'}`);
  }
  reading.noteGaps();
  for (const leak of LEAKS) {
    const gaps = unchecked.filter((gap) => gap.leak === leak);
    reading.noteGaps(gaps, `. Not fully checked: ${FINDINGS[leak].heading}`);
  }
  if (!complete) return EXIT.incomplete;
  return findings.some(({ leak }) => failing.includes(leak)) ? EXIT.found : EXIT.ok;
}

function leaksThatNeed({ what }: Gap): Leak[] {
  return LEAKS.filter((leak) => FINDINGS[leak].needs === (what === 'events' ? what : 'other kinds'));
}

function printSection(leak: Leak, all: readonly ShownFinding[]): void {
  const findings = all.filter((finding) => finding.leak === leak);
  if (findings.length === 0) return;
  const commands = [...new Set(findings.map(({ command }) => `    ${command}`))];
  const rows = findings.map(rowOf);
  print(section(FINDINGS[leak].heading, rows, 'NAMESPACE', 'OBJECT', 'WHY'), '  What to run:', commands, '');
}
