import { NEVER, parseDuration } from '../../src/base/duration.js';
import { UserError } from '../../src/base/errors.js';
import { nameOf } from '../../src/base/text.js';
import { formatTime } from '../../src/base/time.js';
import { endsOf } from '../../src/features/planners.js';
import { factsIn, scopeIn } from '../../src/inspect/snapshot.js';
import { editVersion } from '../../src/kube/edit-metadata.js';
import { keepUntilOn } from '../../src/lifetimes/keep.js';
import { namespaceOf } from '../../src/model/objects.js';
import { describeSource } from '../../src/model/plan-text.js';
import type { Plan } from '../../src/model/plan.js';
import { describeBadValue, KEYS, SETTINGS } from '../../src/model/settings.js';
import { whyVoid } from '../../src/validation/void.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { note, print, printJson } from '../shared/output.js';
import { findSubject, readAround } from '../shared/subject.js';

export interface KeepOptions extends ClusterOptions {
  readonly force?: boolean;
}

const ACCEPTED = 'a duration such as 2h, a time such as 2030-01-31T18:00:00Z, or forever';

export async function keep(options: KeepOptions, [first = '', ...rest]: readonly string[]): Promise<number> {
  const typed = first.includes('/') || rest.length < 2 ? first : `${first}/${rest.shift() ?? ''}`;
  const howLong = rest.join(' ');
  const untilFrom = readHowLong(howLong);
  const [reading, found] = await findSubject('keep', typed, options);
  const { client } = reading;
  const now = client.clock.now();
  const [asked, standing = 0] = [untilFrom(now), keepUntilOn(found)];
  if (asked <= now) throw new UserError(describeBadValue('keep', howLong, 'it has already passed', ACCEPTED));
  if (asked < standing && !options.force) {
    throw new UserError(`${nameOf(found)} is already kept ${spanOf(standing)}; to shorten that, add --force`);
  }
  const text = asked === NEVER ? 'forever' : formatTime(asked);
  const object = await editVersion({ client }, found, { annotations: { [KEYS['keep-until']]: text } });

  await readAround(reading, object);
  const snapshot = reading.snapshot();
  const scope = scopeIn(snapshot, object);
  const end = endsOf(scope, factsIn(snapshot)).find(({ at }) => at < NEVER);
  if (options.output === 'json') {
    const ends = end && formatTime(end.at);
    printJson({ object: nameOf(object), namespace: namespaceOf(object), keepUntil: text, ends, unread: reading.gaps });
  } else print(`${nameOf(object)} has ${KEYS['keep-until']}=${text}. ${describeEnd(end, asked)}`);
  const why = whyVoid(scope, 'keep-until');
  if (why) note(`Warning: ${KEYS['keep-until']} ${why}`);
  reading.noteGaps();
  return EXIT.ok;
}

function readHowLong(typed: string): (now: number) => number {
  const isTime = /^\s*(\d{1,4}[-/]\d|forever|never)/i.test(typed);
  const { value, problem } = isTime ? SETTINGS['keep-until'].parse(typed) : parseDuration(typed);
  if (problem !== undefined) throw new UserError(describeBadValue('keep', typed, problem, ACCEPTED));
  return (now) => (isTime ? value : now + value);
}

function spanOf(until: number): string {
  return until === NEVER ? 'for ever' : `until ${formatTime(until)}`;
}

function describeEnd(end: Plan | undefined, asked: number): string {
  if (!end?.setting) return asked === NEVER ? 'No lifetime ends it.' : 'No lifetime of its own ends it now.';
  const { key, cappedBy } = end.setting;
  const bound = cappedBy && end.at < asked ? `: ${describeSource(cappedBy, 'ceilings')} allow no more` : '';
  return `Its ${key} ends it at ${formatTime(end.at)}${bound}.`;
}
