import { count } from '../../src/base/text.js';
import { latest } from '../../src/base/time.js';
import { APPROVALS_MAP, hasLapsed, MOST_APPROVED, storedApproval } from '../../src/features/brake/approvals.js';
import { pauseOver } from '../../src/features/brake/pause.js';
import { heldIn } from '../../src/inspect/restraints.js';
import { promisedBy } from '../../src/lifetimes/end.js';
import { KINDS } from '../../src/model/kinds.js';
import type { RawConfigMap } from '../../src/model/raw.js';
import { confirmed } from '../shared/confirm.js';
import { EXIT } from '../shared/options.js';
import { note, print, printJson } from '../shared/output.js';
import { Reading } from '../shared/reading.js';
import { editMap, overdueTable, readRestraints, type RestraintOptions, shownAction } from '../shared/restraints.js';

export async function approve(options: RestraintOptions): Promise<number> {
  const reading = await Reading.begin(options);
  const pauses = await readRestraints(reading, options);
  const [{ client, installed, isComplete: complete }, snapshot] = [reading, reading.snapshot()];
  const held = heldIn(snapshot).braked;
  const { now } = snapshot;
  const listed = held.slice(0, MOST_APPROVED);
  const say = options.output === 'json' ? note : print;

  if (listed.length === 0) {
    say(
      `The brake holds nothing${options.namespace ? ` in ${options.namespace}` : ''}${complete ? '' : ', as far as could be read'}.`,
    );
  } else {
    overdueTable('Held by the brake', listed).forEach((line) => say(line));
    if (!(await confirmed('approve', `Have ${count(listed.length, 'object')} deleted when due?`, options)))
      return EXIT.failed;
    const stored = await client.get<RawConfigMap>(KINDS.ConfigMap, { ...installed, name: APPROVALS_MAP });
    const lapsed = Object.entries(stored?.data ?? {}).filter(([, text]) => hasLapsed(text, now));
    const entries = Object.fromEntries(lapsed.map(([key]) => [key, undefined]));
    // This process knows the cluster's time only to the second.
    const at = latest([now, ...listed.map(({ plan }) => promisedBy([plan]).change?.at)]);
    await editMap(reading, APPROVALS_MAP, { ...entries, [crypto.randomUUID()]: storedApproval(listed, at) });
    say(`Approved ${count(listed.length, 'delete')}. Each is made when it is due.`);
  }
  if (held.length > listed.length) note(`${held.length - listed.length} more are held. Run this again in a minute.`);
  const paused = listed.filter(({ object }) => pauseOver(pauses, object, now));
  if (paused.length > 0) note(`A pause still holds ${paused.length} of them: see tether resume.`);
  if (options.output === 'json') printJson({ complete, approved: listed.map((each) => shownAction(each)) });
  return complete ? EXIT.ok : EXIT.incomplete;
}
