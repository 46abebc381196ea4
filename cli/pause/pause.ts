import { NEVER } from '../../src/base/duration.js';
import { UserError } from '../../src/base/errors.js';
import { formatTime } from '../../src/base/time.js';
import { describePause, PAUSE_MAP, pauseKey, storedPause } from '../../src/features/brake/pause.js';
import { KINDS } from '../../src/model/kinds.js';
import { NAME } from '../../src/model/names.js';
import { orUnread } from '../shared/installed.js';
import { EXIT } from '../shared/options.js';
import { note, print, printJson } from '../shared/output.js';
import { Reading } from '../shared/reading.js';
import { editMap, type RestraintOptions } from '../shared/restraints.js';

export interface PauseOptions extends RestraintOptions {
  readonly for?: number;
  readonly reason?: string;
}

export async function pause(options: PauseOptions): Promise<number> {
  const { namespace, reason } = options;
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  // A misspelt name would leave the real namespace running.
  if (namespace && !(await orUnread(client.get(KINDS.Namespace, { name: namespace })))) {
    throw new UserError(`there is no namespace ${namespace}; nothing is paused`);
  }
  const now = client.clock.now();
  const [key, until] = [pauseKey(namespace), now + (options.for ?? NEVER)];
  await editMap(reading, PAUSE_MAP, { [key]: storedPause(now, until, reason) });

  if (options.output === 'json') {
    printJson({ paused: true, namespace, until: until < NEVER ? formatTime(until) : undefined, reason });
  } else {
    print(`Now ${describePause({ key, namespace, until, reason })}.`);
    print(`${NAME} starts no delete or fail of its own there. What users delete is still torn down.`);
  }
  if (['down', 'absent'].includes(installed.service))
    note(`No ${NAME} is running from ${installed.namespace}. One that starts there will obey.`);
  return EXIT.ok;
}
