import { count } from '../../src/base/text.js';
import { FAILING_LEAKS, type Leak, LEAKS } from '../../src/inspect/leaks.js';
import { kindsWith, OTHER_KINDS } from '../../src/model/kinds.js';
import { hasOurFinalizer, isParent, isPod } from '../../src/model/objects.js';
import { connect } from '../shared/connect.js';
import { findService } from '../shared/installed.js';
import { EXIT } from '../shared/options.js';
import { note, print, printJson, shown, type ShownFinding, table } from '../shared/output.js';
import { type Gap, Reading } from '../shared/reading.js';
import { readWorkloads, type Selection } from '../shared/selection.js';
import { findStrayFinalizers } from '../shared/stray-finalizers.js';
import { Details, findingsAmong } from './findings.js';

export interface ScanOptions extends Selection {
  readonly exitCode?: boolean;
  readonly failOn?: readonly Leak[];
}

const HEADINGS: Record<Leak, string> = {
  stuck: 'Stuck pods',
  ghost: 'Ghost pods',
  orphaned: 'Orphaned pods',
  abandoned: 'Abandoned pods',
  waiting: 'Waiting parents',
  finalizer: 'Finalizers with no service',
  podless: 'Jobs that can create no pod',
  init: 'Init containers that do not end',
  helper: 'Jobs held up by a helper container',
  terminating: 'Terminating namespaces',
  unowned: 'ReplicaSets orphaned from their Deployment',
  unbound: 'Objects whose owner never came',
  kept: 'Kept past their end',
  finished: 'Finished pods and Jobs',
};

export async function scan(options: ScanOptions): Promise<number> {
  const client = await connect(options);
  const details = new Details();
  const reading = new Reading(client, details.note);
  const installed = await findService(client);
  const { namespace, isSelected } = await readWorkloads(client, reading, options, kindsWith('dropped'), OTHER_KINDS);
  for (const stray of await findStrayFinalizers(client, namespace)) reading.index.put(stray);
  const refusals = await reading.refusals();
  const snapshot = reading.snapshot(installed);
  const objects = [...reading.index.all()].filter(isSelected);
  const [pods, parents] = [objects.filter(isPod), objects.filter(isParent)];
  if ('unread' in installed.leader && parents.some(hasOurFinalizer)) {
    reading.gaps.push({ what: 'whether the service runs', why: installed.leader.unread });
  }
  const findings = shown(findingsAmong(objects, snapshot, { origins: reading.origins, details, refusals }), options);

  const failing: readonly Leak[] =
    (options.exitCode ?? options.failOn) ? [...FAILING_LEAKS, ...(options.failOn ?? [])] : [];
  const unchecked = reading.extraGaps.map((gap) => ({ leak: leakThatNeeds(gap), ...gap }));
  const complete = reading.gaps.length === 0 && !unchecked.some(({ leak }) => failing.includes(leak));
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
  reading.describeGaps().forEach(note);
  for (const leak of LEAKS) {
    const lines = reading.describeGaps(unchecked.filter((gap) => gap.leak === leak));
    for (const line of lines) note(`${line}. Not fully checked: ${HEADINGS[leak]}`);
  }
  if (!complete) return EXIT.incomplete;
  return findings.some(({ leak }) => failing.includes(leak)) ? EXIT.found : EXIT.ok;
}

function leakThatNeeds({ what }: Gap): Leak {
  return what === 'events' ? 'podless' : 'unbound';
}

function printSection(leak: Leak, all: readonly ShownFinding[]): void {
  const findings = all.filter((finding) => finding.leak === leak);
  if (findings.length === 0) return;
  const rows = findings.map(({ namespace, object, why }) => [namespace, object, why]);
  const commands = [...new Set(findings.map(({ command }) => `    ${command}`))];
  print(`${HEADINGS[leak]} (${findings.length})`);
  for (const line of [...table([['NAMESPACE', 'OBJECT', 'WHY'], ...rows], '  '), '  What to run:', ...commands, ''])
    print(line);
}
