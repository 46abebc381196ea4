import type { Pause } from '../../src/features/brake/pause.js';
import { heldIn } from '../../src/inspect/restraints.js';
import type { Snapshot } from '../../src/inspect/snapshot.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { connect } from './connect.js';
import { findService, type Installed } from './installed.js';
import { note } from './output.js';
import { Reading } from './reading.js';
import type { RestraintOptions } from './restraints.js';
import { readWorkloads } from './selection.js';

export interface Overdue extends ReturnType<typeof heldIn> {
  readonly client: KubeClient;
  readonly installed: Installed;
  readonly snapshot: Snapshot;
  readonly pauses: readonly Pause[];
  readonly complete: boolean;
}

/** What `resume` and `approve` show before they ask. */
export async function readOverdue(options: RestraintOptions): Promise<Overdue> {
  const client = await connect(options);
  const installed = await findService(client, options.serviceNamespace);
  const reading = new Reading(client);
  reading.needsFlagsOf(installed);
  await readWorkloads(client, reading, options);
  const pauses = await reading.pauses(installed);
  const snapshot = reading.snapshot(installed);
  reading.describeGaps().forEach(note);
  const complete = reading.gaps.length === 0;
  return { client, installed, snapshot, pauses, complete, ...heldIn(snapshot) };
}
