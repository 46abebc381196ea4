import { UserError } from '../../src/base/errors.js';
import type { Finding } from '../../src/inspect/findings.js';
import { type Check, diagnose } from '../../src/inspect/health.js';
import { refusalOf, waitingParent } from '../../src/inspect/parent-findings.js';
import { scopeIn } from '../../src/inspect/snapshot.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { LABELS, NAME } from '../../src/model/names.js';
import { hasOurFinalizer, isTerminating } from '../../src/model/objects.js';
import { modeOf, ownText } from '../../src/model/scope.js';
import { connect } from '../shared/connect.js';
import { findService, type Installed, isInstalled } from '../shared/installed.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { pasteable, print, printJson, shown, type ShownFinding, table } from '../shared/output.js';
import { Reading, servedParentKinds } from '../shared/reading.js';
import { gatherFacts } from './facts.js';

export async function status(options: ClusterOptions): Promise<number> {
  const client = await connect(options);
  const installed = await locateService(client, options.namespace);
  const reading = new Reading(client, installed);
  // The Lease is judged as of its reading: the probes that follow may take seconds.
  const readAt = client.clock.now();
  const only = options.namespace === installed.namespace ? undefined : options.namespace;
  if (!only) await reading.list('Namespace');
  else if (!(await reading.namespace(only))) throw new UserError(`there is no namespace ${only}`);
  const sawNamespaces = reading.isComplete;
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
  const { working, checks } = diagnose({ ...facts, pauses: await reading.pauses() }, readAt);
  const [waiting = [], refused = []] = (await waitingParents(reading, only)).map((each) => shown(each, options));

  if (options.output === 'json') {
    const { namespace } = installed;
    printJson({ working: working ?? null, namespace, checks, namespaces, waiting, refused, unread: reading.gaps });
  } else {
    const rows = checks.map(({ check, result, detail }) => [check, result === 'failed' ? 'FAILED' : result, detail]);
    print(verdictOn(working, checks, installed), '', ...table(rows, '  '), '');
    if (sawNamespaces) printNamespaces(namespaces, only, options);
    printParents('Waiting parents', waiting);
    printParents('Refused releases', refused);
    if (isDown(checks) && isInstalled(installed)) {
      const free = pasteable(['tether', 'free', 'KIND/NAME', '-n', only ?? 'NAMESPACE'], options);
      print('', `Until it is back, a parent that has our finalizer cannot be deleted. To let one go: ${free}`);
    }
  }
  reading.noteGaps();
  if (working === false) return EXIT.failed;
  return working && reading.isComplete ? EXIT.ok : EXIT.incomplete;
}

/** `-n` is as likely to be a tenant's namespace, so it is taken for the service's own only if nothing names another. */
async function locateService(client: KubeClient, typed: string | undefined): Promise<Installed> {
  const found = await findService(client);
  if (!typed || isInstalled(found)) return found;
  const there = await findService(client, typed);
  return isInstalled(there) || found.service === 'absent' ? there : found;
}

function isDown(checks: readonly Check[]): boolean {
  return checks.some(({ check, result }) => result === 'failed' && check !== 'watches');
}

function verdictOn(working: boolean | undefined, checks: readonly Check[], installed: Installed): string {
  if (working === undefined) return `Cannot tell whether ${NAME} works.`;
  const warned = checks.some(({ result }) => result === 'warning');
  if (working) return `${NAME} is working${warned ? ', but see the warning' : ''}.`;
  if (!isDown(checks)) return `${NAME} is working only in PART.`;
  const noTrace = installed.service === 'absent' && !isInstalled(installed);
  return `${NAME} is NOT working${noTrace ? ': it is not installed, or has never started' : ''}.`;
}

/** Those that wait, and those whose release is refused. */
async function waitingParents(reading: Reading, only: string | undefined): Promise<Finding[][]> {
  await Promise.all((await servedParentKinds(reading.client)).map((kind) => reading.list(kind, only)));
  const held = [...reading.index.all()].filter((each) => hasOurFinalizer(each) && isTerminating(each));
  for (const namespace of new Set(held.map((each) => each.namespace))) await reading.list('Pod', namespace);
  if (held.length > 0) await reading.nodes();
  await reading.refusals();
  const snapshot = reading.snapshot();
  return [false, true].map((isRefused) =>
    held.flatMap((object) => {
      const sign = isRefused === !!refusalOf(object, snapshot) && waitingParent(scopeIn(snapshot, object), snapshot);
      return sign ? { leak: 'waiting', object, ...sign } : [];
    }),
  );
}

function printNamespaces(
  namespaces: readonly Record<'name' | 'mode' | 'brake' | 'ceilings', string | undefined>[],
  only: string | undefined,
  options: ClusterOptions,
): void {
  if (namespaces.length === 0) {
    const optIn = pasteable(['kubectl', 'label', 'namespace', only ?? 'NAME', `${LABELS.mode}=audit`], options);
    const state = only ? `The namespace ${only} is not managed` : 'No namespace has opted in';
    print(`${state}. To see what would happen in ${only ? 'it' : 'one'}: ${optIn}`);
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
