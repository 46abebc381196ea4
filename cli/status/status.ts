import type { Finding } from '../../src/inspect/findings.js';
import { type Check, diagnose } from '../../src/inspect/health.js';
import { refusalOf, waitingParent } from '../../src/inspect/parent-findings.js';
import { scopeIn } from '../../src/inspect/snapshot.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { LABELS, NAME } from '../../src/model/names.js';
import { hasOurFinalizer, isTerminating } from '../../src/model/objects.js';
import { modeOf, ownText } from '../../src/model/scope.js';
import { connect } from '../shared/connect.js';
import { findService, type Installed } from '../shared/installed.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { pasteable, print, printJson, rowOf, section, shown, table } from '../shared/output.js';
import { Reading, servedParentKinds } from '../shared/reading.js';
import { gatherFacts } from './facts.js';

export async function status(options: ClusterOptions): Promise<number> {
  const client = await connect(options);
  const installed = await locateService(client, options.namespace);
  const reading = new Reading(client, installed);
  // The Lease is judged as of its reading: the probes that follow may take seconds.
  const readAt = client.clock.now();
  const only = options.namespace === installed.namespace ? undefined : options.namespace;
  const sawNamespaces = await reading.namespace(only);
  const optedIn = [...reading.index.all()].filter((each) => modeOf(each, installed.namespace) !== 'off');
  const namespaces = optedIn.map((namespace) => ({
    name: namespace.name,
    mode: modeOf(namespace, installed.namespace),
    profile: namespace.labels?.[LABELS.profile],
    brake: ownText(namespace, 'brake'),
    ceilings: ownText(namespace, 'ceilings'),
  }));
  const enforced = namespaces.find(({ mode }) => mode === 'enforce')?.name;
  const facts = await gatherFacts(client, installed, enforced);
  const { working, checks } = diagnose({ ...facts, pauses: await reading.pauses(), managed: optedIn }, readAt);
  const [waiting = [], refused = []] = (await waitingParents(reading, only)).map((each) => shown(each, options));

  if (options.output === 'json') {
    const { namespace } = installed;
    printJson({ working: working ?? null, namespace, checks, namespaces, waiting, refused, unread: reading.gaps });
  } else {
    const rows = checks.map(({ check, result, detail }) => [check, result === 'failed' ? 'FAILED' : result, detail]);
    print(verdictOn(working, checks, installed), '', ...table(rows, '  '), '');
    const managed = namespaces.map(({ name, mode, ...rest }) => {
      const given = Object.entries(rest).flatMap(([key, text]) => (text ? `${key}: ${text}` : []));
      return [name, mode, given.join('; ')];
    });
    print(
      sawNamespaces && managed.length === 0 ? describeOptIn(only, options) : section('Managed namespaces', managed),
    );
    for (const [heading, findings] of Object.entries({
      'Waiting parents': waiting,
      'Finalizer removal refused': refused,
    }))
      if (findings.length > 0) print('', section(heading, findings.map(rowOf)));
    if (isDown(checks) && installed.service !== 'absent') {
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
  if (!typed || ['running', 'down'].includes(found.service)) return found;
  const there = await findService(client, typed);
  return ['running', 'down'].includes(there.service) || found.service === 'absent' ? there : found;
}

function isDown(checks: readonly Check[]): boolean {
  return checks.some(({ check, result }) => result === 'failed' && check !== 'watches');
}

function verdictOn(working: boolean | undefined, checks: readonly Check[], installed: Installed): string {
  if (working === undefined) return `Cannot tell whether ${NAME} works.`;
  const warned = checks.some(({ result }) => result === 'warning');
  if (working) return `${NAME} is working${warned ? ', but see the warning' : ''}.`;
  if (!isDown(checks)) return `${NAME} is working only in PART.`;
  return `${NAME} is NOT working${installed.service === 'absent' ? ': it is not installed, or has never started' : ''}.`;
}

/** Those that wait, and those that our finalizer may not be removed from. */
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

function describeOptIn(only: string | undefined, options: ClusterOptions): string {
  const optIn = pasteable(['kubectl', 'label', 'namespace', only ?? 'NAME', `${LABELS.mode}=audit`], options);
  const state = only ? `The namespace ${only} is not managed` : 'No namespace has opted in';
  return `${state}. To see what would happen in ${only ? 'it' : 'one'}: ${optIn}`;
}
