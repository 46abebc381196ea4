import { UserError } from '../../src/base/errors.js';
import { APPROVALS_MAP, approvalsIn } from '../../src/features/brake/approvals.js';
import { LEDGER_LEASE } from '../../src/features/brake/ledger.js';
import { PAUSE_MAP, pausesIn } from '../../src/features/brake/pause.js';
import type { Action, Restraints } from '../../src/inspect/restraints.js';
import { hasCode } from '../../src/kube/api/api-error.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { nameOf } from '../../src/base/text.js';
import { formatTime } from '../../src/base/time.js';
import { KINDS } from '../../src/model/kinds.js';
import type { Entries } from '../../src/model/metadata-edit.js';
import { NAME } from '../../src/model/names.js';
import { namespaceOf } from '../../src/model/objects.js';
import type { RawConfigMap } from '../../src/model/raw.js';
import type { AskingOptions } from './confirm.js';
import type { Installed } from './installed.js';
import { table } from './output.js';
import type { Reading } from './reading.js';

export interface RestraintOptions extends AskingOptions {
  readonly serviceNamespace?: string;
}

/** What cannot be read is taken as absent, and is among the reading's gaps. */
export async function readRestraints(
  client: KubeClient,
  reading: Reading,
  { namespace }: Installed,
  only: string | undefined,
): Promise<Restraints> {
  const read = async (what: string, kind: 'ConfigMap' | 'Lease', name: string): Promise<RawConfigMap | undefined> => {
    let found: RawConfigMap | undefined;
    await reading.attempt({ what, where: `in ${namespace}` }, async () => {
      found = await client.get<RawConfigMap>(KINDS[kind], { namespace, name });
    });
    return found;
  };
  const [pauses, approvals, ledger] = await Promise.all([
    read('the pause', 'ConfigMap', PAUSE_MAP),
    read("the brake's approvals", 'ConfigMap', APPROVALS_MAP),
    read("the brake's recent deletes", 'Lease', LEDGER_LEASE),
  ]);
  return { pauses: pausesIn(pauses?.data), approvals: approvalsIn(approvals?.data), ledger, only };
}

/** Sets and removes single entries, so that two people at once undo nothing of each other's. */
export async function editMap(
  client: KubeClient,
  { namespace }: Installed,
  name: string,
  entries: Entries,
): Promise<void> {
  const data = Object.fromEntries(Object.entries(entries).map(([key, text]) => [key, text ?? null]));
  const patch = (): Promise<unknown> => client.patch(KINDS.ConfigMap, { namespace, name }, 'merge', { data });
  try {
    await patch();
  } catch (absent) {
    if (!hasCode(absent, 404)) throw absent;
    await client.create(KINDS.ConfigMap, { metadata: { namespace, name }, data: entries }).catch((error: unknown) => {
      if (hasCode(error, 409)) return patch();
      if (!hasCode(error, 404)) throw error;
      throw new UserError(
        `${NAME} is not installed: there is no namespace ${namespace}. Name its own with --service-namespace`,
      );
    });
  }
}

export interface ShownAction {
  readonly namespace: string;
  readonly object: string;
  readonly action: string;
  readonly reason: string;
  readonly at: string;
}

export function shownAction({ object, plan }: Action, at = plan.at): ShownAction {
  const { action, reason } = plan;
  return { namespace: namespaceOf(object), object: nameOf(object), action, reason, at: formatTime(at) };
}

/** For the user who is about to be asked. */
export function overdueTable(actions: readonly Action[]): string[] {
  const rows = actions.map((each) => {
    const { namespace, object, action, at } = shownAction(each);
    return [namespace, object, action, at, each.plan.because];
  });
  return table([['NAMESPACE', 'OBJECT', 'ACTION', 'DUE SINCE', 'WHY'], ...rows], '  ');
}
