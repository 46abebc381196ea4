import { messageOf, UserError } from '../../src/base/errors.js';
import { count, nameOf } from '../../src/base/text.js';
import { APPROVALS_MAP } from '../../src/features/brake/approvals.js';
import { PAUSE_MAP } from '../../src/features/brake/pause.js';
import { CLAIM_LABEL } from '../../src/features/one-at-a-time/controller/claim-store.js';
import { isAbsent } from '../../src/kube/api/api-error.js';
import type { KubeClient, NamedAddress } from '../../src/kube/api/client.js';
import { type Kind, KINDS } from '../../src/model/kinds.js';
import { CERTIFICATE_SECRET, KEY_SECRET, LABELS, LEDGER_LEASE, NAME } from '../../src/model/names.js';
import { CONFIGURATION_KINDS } from '../../webhooks/configurations.js';
import { type AskingOptions, confirmed } from '../shared/confirm.js';
import { connect } from '../shared/connect.js';
import { findService, readRegistrations, registeredNamespace } from '../shared/installed.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { pasteable, print, printJson } from '../shared/output.js';
import { stopService } from './stop-service.js';
import { stripStamps } from './strip-stamps.js';

export async function uninstall(options: AskingOptions): Promise<number> {
  const client = await connect(options);
  const registered = registeredNamespace(await readRegistrations(client));
  const namespace = options.namespace ?? registered ?? NAME;
  if (registered && registered !== namespace) {
    throw new UserError(`${NAME} is registered from the namespace ${registered}, not ${namespace}; nothing is changed`);
  }
  if (!(await confirmed('uninstall', `Stop ${NAME} in ${namespace} and take it out of ${client.server}?`, options)))
    return EXIT.failed;

  const deleted: string[] = [];
  async function remove(kind: Kind, at: NamedAddress): Promise<void> {
    try {
      await client.delete(KINDS[kind], at);
      deleted.push(nameOf({ kind, name: at.name }));
    } catch (error) {
      if (!isAbsent(error)) throw error;
    }
  }

  // In this order, because each step would undo the next: the leader repairs the registration, and admission stamps.
  const scaledDown = await stopService(client, namespace);
  for (const kind of CONFIGURATION_KINDS) await remove(kind, { name: NAME });
  // For the kinds that it had named.
  await findService(client, namespace);
  const { objects: stripped, problems } = await stripStamps(client);
  try {
    for (const name of await leaseNames(client, namespace)) await remove('Lease', { namespace, name });
    for (const name of [CERTIFICATE_SECRET, KEY_SECRET]) await remove('Secret', { namespace, name });
    for (const name of [PAUSE_MAP, APPROVALS_MAP]) await remove('ConfigMap', { namespace, name });
  } catch (error) {
    problems.push(messageOf(error));
  }
  if (Object.values(await readRegistrations(client)).some(Boolean)) {
    problems.push('the registration is back: a `tether serve` still runs somewhere');
  }

  const uninstalled = problems.length === 0;
  if (options.output === 'json') printJson({ uninstalled, namespace, scaledDown, deleted, stripped, problems });
  else if (uninstalled && !scaledDown && deleted.length + stripped === 0) {
    print(`Nothing to remove: no registration, no stamps, and no service in the namespace ${namespace}.`);
  } else {
    print(...deleted.map((name) => `Deleted ${name}`));
    print(`Removed our finalizers and labels from ${count(stripped, 'object')}`);
    print(...(uninstalled ? farewell(namespace, scaledDown) : unfinished(problems, { ...options, namespace })));
  }
  return uninstalled ? EXIT.ok : EXIT.failed;
}

async function leaseNames(client: KubeClient, namespace: string): Promise<string[]> {
  const claims = await client.list(KINDS.Lease, { namespace, labelSelector: CLAIM_LABEL, metadataOnly: true });
  return [...claims.flatMap(({ metadata }) => metadata?.name ?? []), LEDGER_LEASE, NAME];
}

function farewell(namespace: string, scaledDown: boolean): string[] {
  const rest = `deployment/${NAME} in ${namespace} is scaled to zero: remove it the way you installed it.`;
  return [`${NAME} is uninstalled. Namespaces keep their ${LABELS.mode} label.`, ...(scaledDown ? [rest] : [])];
}

function unfinished(problems: readonly string[], options: ClusterOptions & { namespace: string }): string[] {
  const again = `Mend that, then run again: ${pasteable(['tether', 'uninstall', '-n', options.namespace], options)}`;
  return [`${NAME} is not fully uninstalled:`, ...problems.map((problem) => `  ${problem}`), again];
}
