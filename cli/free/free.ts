import { messageOf, UserError } from '../../src/base/errors.js';
import { count, nameOf } from '../../src/base/text.js';
import { unstampWhole } from '../../src/features/teardown/finalizers.js';
import { isStale } from '../../src/kube/api/api-error.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { editAnyVersion } from '../../src/kube/edit-metadata.js';
import { FairLimiter } from '../../src/kube/queue/fair-limiter.js';
import { KINDS } from '../../src/model/kinds.js';
import { NAME } from '../../src/model/names.js';
import { hasOurFinalizer, isTerminating, type KubeObject } from '../../src/model/objects.js';
import { trim } from '../../src/model/trim.js';
import { type AskingOptions, confirmed } from '../shared/confirm.js';
import { refuseMalformed } from '../shared/object-name.js';
import { EXIT } from '../shared/options.js';
import { note, print, printJson, section } from '../shared/output.js';
import { Reading } from '../shared/reading.js';
import { findHeld } from './held.js';

const WRITES_IN_FLIGHT = 16;
const ATTEMPTS = 5;

export async function free(options: AskingOptions, words: readonly string[]): Promise<number> {
  const typed = words.length > 0 ? words.join('/') : undefined;
  if (typed !== undefined) refuseMalformed('free', typed);
  const reading = await Reading.begin(options);
  const { client, installed } = reading;
  const { namespace, subject, held } = await findHeld(reading, typed, options);
  const say = options.output === 'json' ? note : print;
  reading.noteGaps();

  if (held.length > 0) {
    const rows = held.map((each) => [nameOf(each), fateOf(each)]);
    section(`With our finalizer in ${namespace}`, rows).forEach((line) => say(line));
    if (!(await confirmed('free', `Take it off ${count(held.length, 'object')}?`, options))) return EXIT.failed;
  }
  const writes = new FairLimiter(WRITES_IN_FLIGHT);
  const freed: KubeObject[] = [];
  const problems: string[] = [];
  await Promise.all(
    held.map((object) =>
      writes
        .run(object, () => takeOff(client, object))
        .then(
          () => freed.push(object),
          (error: unknown) => problems.push(`${nameOf(object)} keeps our finalizer: ${messageOf(error)}`),
        ),
    ),
  );

  const complete = reading.isComplete;
  if (options.output === 'json') {
    printJson({ complete, namespace, freed: freed.map(nameOf).sort(), problems, unread: reading.gaps });
  } else if (held.length > 0) print(`Freed ${count(freed.length, 'object')}.`, problems);
  else print(`Nothing to free: no finalizer of ours is ${subject}${complete ? '' : ', as far as could be read'}.`);
  if (freed.some((each) => !isTerminating(each))) {
    const when = installed.service === 'running' ? 'In a few seconds' : 'When it is back';
    note(`${when}, ${NAME} puts the finalizer back on what you have not deleted.`);
  }
  if (problems.length > 0) return EXIT.failed;
  return complete ? EXIT.ok : EXIT.incomplete;
}

function fateOf(object: KubeObject): string {
  return isTerminating(object) ? 'is being deleted, and then no longer waits for its pods' : 'can then be deleted';
}

async function takeOff(client: KubeClient, listed: KubeObject): Promise<void> {
  for (let [object, attempt] = [listed, 1]; hasOurFinalizer(object); attempt++) {
    try {
      await editAnyVersion({ client }, object, unstampWhole(object));
      return;
    } catch (error) {
      if (!isStale(error)) throw error;
      if (attempt === ATTEMPTS) throw new UserError('something keeps changing its finalizers');
    }
    const raw = await client.get(KINDS[listed.kind], listed);
    if (raw?.metadata?.uid !== listed.uid) return;
    object = trim(listed.kind, raw);
  }
}
