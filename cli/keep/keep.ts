import { NEVER, parseDuration } from '../../src/base/duration.js';
import { messageOf, UserError } from '../../src/base/errors.js';
import { nameOf } from '../../src/base/text.js';
import { formatTime } from '../../src/base/time.js';
import { endsOf } from '../../src/features/planners.js';
import { endsMovedBy, type MovedEnd } from '../../src/inspect/moved-ends.js';
import { factsIn, scopeIn } from '../../src/inspect/snapshot.js';
import { hasCode, isStale } from '../../src/kube/api/api-error.js';
import { editVersion } from '../../src/kube/edit-metadata.js';
import { keepUntilOn } from '../../src/lifetimes/keep.js';
import { topParentsIn, wakeCommand } from '../../src/model/keep-advice.js';
import { type KubeObject, namespaceOf } from '../../src/model/objects.js';
import { describeFate, describeSource } from '../../src/model/plan-text.js';
import type { Plan } from '../../src/model/plan.js';
import { withProfile } from '../../src/model/profiles.js';
import { describeBadValue, KEYS, SETTINGS } from '../../src/model/settings.js';
import { whyVoid } from '../../src/validation/void.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { note, print, printJson } from '../shared/output.js';
import type { Reading } from '../shared/reading.js';
import { describeMissing, nameSubject, readAround, readSubject } from '../shared/subject.js';

export interface KeepOptions extends ClusterOptions {
  readonly force?: boolean;
}

const ACCEPTED = 'a duration such as 2h, a time such as 2030-01-31T18:00:00Z, or forever';

export async function keep(options: KeepOptions, [first = '', ...rest]: readonly string[]): Promise<number> {
  const typed = first.includes('/') || rest.length < 2 ? first : `${first}/${rest.shift() ?? ''}`;
  const howLong = rest.join(' ');
  const untilFrom = readHowLong(howLong);
  const [reading, subject] = await nameSubject('keep', typed, options);
  const found = await readSubject(reading, subject);
  if (!found) throw new UserError(describeMissing(subject));
  const { client } = reading;
  const now = client.clock.now();
  const [asked, standing = 0] = [untilFrom(now), keepUntilOn(found)];
  if (asked <= now) throw new UserError(describeBadValue('keep', howLong, 'it has already passed', ACCEPTED));
  if (asked < standing && !options.force) {
    throw new UserError(`${nameOf(found)} is already kept ${spanOf(standing)}; to shorten that, add --force`);
  }
  const text = asked === NEVER ? 'forever' : formatTime(asked);
  // First, since the service is quick to wake what sleeps, and then nothing would show that it was asleep.
  await readAround(reading, found);
  const object = withProfile(await setKeepUntil(reading, found, text), reading.installed.profiles);

  reading.index.put(object);
  const snapshot = reading.snapshot();
  const scope = scopeIn(snapshot, object);
  const end = endsOf(scope, factsIn(snapshot)).find(({ at }) => at < NEVER);
  const moved = endsMovedBy(found, object, snapshot);
  if (options.output === 'json') {
    const ends = end && formatTime(end.at);
    printJson({
      object: nameOf(object),
      namespace: namespaceOf(object),
      keepUntil: text,
      ends,
      moved: moved.map(shownMove),
      unread: reading.gaps,
    });
  } else {
    const othersEnd = moved.some((each) => each.object !== object && each.after);
    const own = end || !othersEnd ? ` ${describeEnd(end, asked)}` : '';
    print(`${nameOf(object)} has ${KEYS['keep-until']}=${text}.${own}`);
    print(moved.filter((each) => each.object !== object || each.wakes).map(describeMove));
  }
  const why = whyVoid(scope, 'keep-until');
  if (why) note(`Warning: ${KEYS['keep-until']} ${why}`);
  reading.noteGaps();
  return EXIT.ok;
}

/** Only the `keep-until` that was judged must still stand: controllers write to the object all the time. */
async function setKeepUntil(reading: Reading, seen: KubeObject, text: string, tries = 5): Promise<KubeObject> {
  try {
    return await editVersion(reading, seen, { annotations: { [KEYS['keep-until']]: text } });
  } catch (error) {
    const [parent] = hasCode(error, 403) ? topParentsIn(scopeIn(reading.snapshot(), seen), reading.index) : [];
    if (parent)
      throw new UserError(`${messageOf(error)}. To keep the Namespace, keep something in it: ${wakeCommand(parent)}`);
    const fresh = isStale(error) && tries > 1 ? await readSubject(reading, seen) : undefined;
    if (fresh?.uid !== seen.uid || keepUntilOn(fresh) !== keepUntilOn(seen)) throw error;
    return setKeepUntil(reading, fresh, text, tries - 1);
  }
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
  if (end.sleep?.since) return `It stays asleep, and is deleted at ${formatTime(end.at)}${bound}.`;
  return `Its ${key} ${end.action === 'sleep' ? 'puts it to sleep' : 'ends it'} at ${formatTime(end.at)}${bound}.`;
}

function describeMove({ object, wakes, before, after }: MovedEnd): string {
  const fate = after ? `will be ${describeFate({ ...after, at: after.earliest })}` : 'no longer has an end';
  const was = before && !wakes ? `. It was due at ${formatTime(before.earliest)}` : '';
  return `  ${nameOf(object)} ${wakes ? 'wakes up, and ' : ''}${fate}${was}.`;
}

function shownMove({ object, wakes, before, after }: MovedEnd): object {
  const [was, ends] = [before, after].map((end) => end && formatTime(end.earliest));
  return { object: nameOf(object), was, ends, action: after?.action, wakes };
}
