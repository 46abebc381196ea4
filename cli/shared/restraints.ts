import { UserError } from '../../src/base/errors.js';
import type { Action } from '../../src/inspect/restraints.js';
import { hasCode } from '../../src/kube/api/api-error.js';
import { nameOf } from '../../src/base/text.js';
import { formatTime } from '../../src/base/time.js';
import { isEnd } from '../../src/lifetimes/end.js';
import { KINDS } from '../../src/model/kinds.js';
import { type Entries, toMergePatch } from '../../src/model/metadata-edit.js';
import { NAME } from '../../src/model/names.js';
import { namespaceOf } from '../../src/model/objects.js';
import type { AskingOptions } from './confirm.js';
import type { Pause } from '../../src/features/brake/pause.js';
import type { Reading } from './reading.js';
import { readWorkloads } from './selection.js';
import { section } from './output.js';

export interface RestraintOptions extends AskingOptions {
  readonly serviceNamespace?: string;
}

/** What `resume` and `approve` read before they ask. Gives the pauses. */
export async function readRestraints(reading: Reading, options: RestraintOptions): Promise<Pause[]> {
  reading.needsFlags();
  await readWorkloads(reading, options);
  const pauses = await reading.pauses();
  reading.noteGaps();
  return pauses;
}

/** Sets and removes single entries, so that two people at once undo nothing of each other's. */
export async function editMap({ client, installed }: Reading, name: string, entries: Entries): Promise<void> {
  const { namespace } = installed;
  const data = toMergePatch(entries);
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

export function shownAction({ object, plan }: Action, at = isEnd(plan) ? plan.earliest : plan.at): ShownAction {
  const { action, reason } = plan;
  return { namespace: namespaceOf(object), object: nameOf(object), action, reason, at: formatTime(at) };
}

/** For the user who is about to be asked. */
export function overdueTable(heading: string, actions: readonly Action[]): string[] {
  const rows = actions.map((each) => {
    const { namespace, object, action, at } = shownAction(each);
    return [namespace, object, action, at, each.plan.because];
  });
  return section(heading, rows, 'NAMESPACE', 'OBJECT', 'ACTION', 'DUE', 'WHY');
}
