import { count } from '../../src/base/text.js';
import { describePause, PAUSE_MAP, pauseOver } from '../../src/features/brake/pause.js';
import { heldIn } from '../../src/inspect/restraints.js';
import { KINDS } from '../../src/model/kinds.js';
import { confirmed } from '../shared/confirm.js';
import { EXIT } from '../shared/options.js';
import { note, print, printJson } from '../shared/output.js';
import { Reading } from '../shared/reading.js';
import { editMap, overdueTable, readRestraints, type RestraintOptions, shownAction } from '../shared/restraints.js';

export async function resume(options: RestraintOptions): Promise<number> {
  const reading = await Reading.begin(options);
  const pauses = await readRestraints(reading, options);
  const [{ client, installed, isComplete: complete }, snapshot] = [reading, reading.snapshot()];
  const { due, braked: held } = heldIn(snapshot);
  const { namespace } = options;
  const { now } = snapshot;
  const lifted = pauses.filter((each) => each.namespace === namespace);
  const others = pauses.filter((each) => each.namespace !== namespace && each.until > now);
  const wasPaused = lifted.some(({ until }) => until > now);
  // If the pause could not be read, this says why.
  if (!complete && !wasPaused) await client.get(KINDS.ConfigMap, { namespace: installed.namespace, name: PAUSE_MAP });

  const freed = wasPaused ? due.filter(({ object }) => !pauseOver(others, object, now)) : [];
  const plans = new Set(freed.map(({ plan }) => plan));
  const braked = held.filter(({ plan }) => plans.has(plan));
  const say = options.output === 'json' ? note : print;
  overdueTable('Overdue', freed).forEach((line) => say(line));
  if (braked.length > 0) say(`The brake holds ${braked.length} of them until they are approved.`);
  const where = namespace ? `the namespace ${namespace}` : 'the cluster';
  if (wasPaused) {
    const effect = `${count(freed.length - braked.length, 'action')}${complete ? '' : ' or more'} will follow at once`;
    if (!(await confirmed('resume', `Resume ${where}? ${effect}.`, options))) return EXIT.failed;
  }
  if (lifted.length > 0) {
    await editMap(reading, PAUSE_MAP, Object.fromEntries(lifted.map(({ key }) => [key, undefined])));
  }

  if (options.output === 'json') {
    printJson({ resumed: wasPaused, namespace, complete, overdue: freed.map((each) => shownAction(each)) });
  } else print(wasPaused ? `Resumed ${where}.` : `There is no pause of ${where} to end.`);
  const remaining = others.filter((each) => !namespace || !each.namespace);
  for (const pause of remaining) note(`Still, ${describePause(pause)}.`);
  return EXIT.ok;
}
