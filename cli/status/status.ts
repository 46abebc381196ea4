import { type Check, diagnose } from '../../src/inspect/health.js';
import { waitingFinding } from '../../src/inspect/parent-findings.js';
import { restraintChecks } from '../../src/inspect/restraint-checks.js';
import type { Finding } from '../../src/inspect/snapshot.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { LABELS, NAME } from '../../src/model/names.js';
import { hasOurFinalizer, isTerminating } from '../../src/model/objects.js';
import { modeOf, ownText } from '../../src/model/scope.js';
import { connect } from '../shared/connect.js';
import { findService, type Installed } from '../shared/installed.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { note, pasteable, print, printJson, shown, type ShownFinding, table } from '../shared/output.js';
import { Reading, servedParentKinds } from '../shared/reading.js';
import { readRestraints } from '../shared/restraints.js';
import { gatherFacts } from './facts.js';

export async function status(options: ClusterOptions): Promise<number> {
  const client = await connect(options);
  const reading = new Reading(client);
  const sawNamespaces = await reading.list('Namespace');
  const installed = await findService(client, options.namespace);
  // The Lease is judged as of its reading: the probes that follow may take seconds.
  const readAt = client.clock.now();
  const namespaces = [...reading.index.all()]
    .map((namespace) => ({
      name: namespace.name,
      mode: modeOf(namespace, installed.namespace),
      brake: ownText(namespace, 'brake'),
      ceilings: ownText(namespace, 'ceilings'),
    }))
    .filter(({ mode }) => mode !== 'off');
  const enforced = namespaces.find(({ mode }) => mode === 'enforce')?.name;
  const facts = await gatherFacts(client, installed, enforced);
  const { flags, bulletin } = installed;
  const { working, checks } = diagnose(
    {
      ...facts,
      flags,
      unwatched: bulletin?.unwatched,
      unserved: bulletin?.unserved,
      kinds: bulletin?.kinds,
      kubelets: bulletin?.kubelets,
    },
    readAt,
  );
  const { pauses } = await readRestraints(client, reading, installed, undefined);
  checks.push(...restraintChecks(pauses, installed, readAt));
  const parents = await waitingParents(client, reading, installed);
  const [waiting, refused] = [shown(parents.waiting, options), shown(parents.refused, options)];

  if (options.output === 'json') {
    const { namespace } = installed;
    printJson({ working: working ?? null, namespace, checks, namespaces, waiting, refused, unread: reading.gaps });
  } else {
    const rows = checks.map(({ check, result, detail }) => [check, result === 'failed' ? 'FAILED' : result, detail]);
    print(verdictOn(working, checks, installed), '', ...table(rows, '  '), '');
    if (sawNamespaces) printNamespaces(namespaces, options);
    printParents('Waiting parents', waiting);
    printParents('Refused releases', refused);
  }
  reading.describeGaps().forEach(note);
  if (working === false) return EXIT.failed;
  return working && reading.gaps.length === 0 ? EXIT.ok : EXIT.incomplete;
}

function verdictOn(
  working: boolean | undefined,
  checks: readonly Check[],
  { registrations, leader }: Installed,
): string {
  if (working === undefined) return `Cannot tell whether ${NAME} works.`;
  const warned = checks.some(({ result }) => result === 'warning');
  if (working) return `${NAME} is working${warned ? ', but see the warning' : ''}.`;
  if (checks.every(({ check, result }) => result !== 'failed' || check === 'watches'))
    return `${NAME} is working only in PART.`;
  const noTrace = !Object.values(registrations).some(Boolean) && 'renewedAt' in leader && leader.renewedAt === 0;
  return `${NAME} is NOT working${noTrace ? ': it is not installed, or has never started' : ''}.`;
}

async function waitingParents(
  client: KubeClient,
  reading: Reading,
  installed: Installed,
): Promise<Record<'waiting' | 'refused', Finding[]>> {
  await Promise.all((await servedParentKinds(client)).map((kind) => reading.list(kind)));
  const held = [...reading.index.all()].filter((each) => hasOurFinalizer(each) && isTerminating(each));
  for (const namespace of new Set(held.map((each) => each.namespace))) await reading.list('Pod', namespace);
  if (held.length > 0) await reading.list('Node');
  const refusals = await reading.refusals();
  const snapshot = reading.snapshot(installed);
  const findings = held.flatMap((parent) => waitingFinding(parent, snapshot, refusals) ?? []);
  return {
    waiting: findings.filter(({ object }) => !refusals.has(object.uid ?? '')),
    refused: findings.filter(({ object }) => refusals.has(object.uid ?? '')),
  };
}

function printNamespaces(
  namespaces: readonly Record<'name' | 'mode' | 'brake' | 'ceilings', string | undefined>[],
  options: ClusterOptions,
): void {
  if (namespaces.length === 0) {
    const optIn = pasteable(['kubectl', 'label', 'namespace', 'NAME', `${LABELS.mode}=audit`], options);
    print(`No namespace has opted in. To see what would happen in one: ${optIn}`);
  } else {
    print(
      `Managed namespaces (${namespaces.length})`,
      ...table(
        namespaces.map(({ name = '', mode = '', brake, ceilings }) => [
          name,
          mode,
          [brake && `brake: ${brake}`, ceilings && `ceilings: ${ceilings}`].filter(Boolean).join('; '),
        ]),
        '  ',
      ),
    );
  }
}

function printParents(heading: string, findings: readonly ShownFinding[]): void {
  if (findings.length === 0) return;
  const rows = findings.map(({ namespace, object, why }) => [namespace, object, why]);
  print('', `${heading} (${findings.length})`, ...table(rows, '  '));
}
