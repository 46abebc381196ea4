import { parseDuration } from '../base/duration.js';
import { quote } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { endsOf } from '../features/planners.js';
import { keepUntilOn } from '../lifetimes/keep.js';
import { type Admission, deny, type Verdict, warn } from '../model/admission.js';
import { describeCeiling } from '../model/plan-text.js';
import type { Facts } from '../model/plan.js';
import { annotatedText, ownText, resolve } from '../model/scope.js';
import { describeBadValue, KEYS, type SettingKey } from '../model/settings.js';
import { isTypedByUser } from './keys.js';

/** Before the value is judged as any other, so that the denial can give the time to type. */
export function refuseKeepForDuration({ object, old, now }: Admission): Verdict {
  const text = ownText(object, 'keep-until');
  const duration = text === undefined || text === ownText(old, 'keep-until') ? undefined : parseDuration(text).value;
  if (text === undefined || duration === undefined || object.ownerReferences.length > 0) return {};
  return deny(
    `${KEYS['keep-until']}: ${quote(text)} is not valid: a duration does not say from when. Use ${formatTime(now + duration)}, which is that long from now, or tether keep.`,
  );
}

/** Denies a `ttl` that would delete at once, though never a new object's duration. Warns where a ceiling cuts one short. */
export function judgeEnds(admission: Admission, facts: Facts): Verdict {
  const { old, now } = admission;
  const isTyped = (key: SettingKey): boolean =>
    ![undefined, annotatedText(old, key)].includes(annotatedText(admission.object, key));
  if (!isTypedByUser(admission) || !(['ttl', 'idle-ttl', 'keep-until'] as const).some(isTyped)) return {};

  const object = { ...admission.object, createdAt: admission.object.createdAt ?? now };
  const ends = endsOf({ ...admission, object }, facts);
  const past = ends.find(({ id, due, terms }) => id === 'ttl' && due <= now && object.createdAt + terms.span <= now);
  const text = ownText(object, 'ttl') ?? '';
  const origin = parseDuration(text).value ? ", counted from the object's creation" : '';
  if (past && isTyped('ttl') && (old ?? !origin)) {
    const problem = `it has already passed (at ${formatTime(object.createdAt + past.terms.span)}${origin})`;
    return deny(describeBadValue(KEYS.ttl, text, problem, 'a later time, or delete the object now'));
  }

  const until = isTyped('keep-until') ? keepUntilOn(object) : undefined;
  if (until !== undefined && until <= now && object.ownerReferences.length === 0) {
    return warn(`${KEYS['keep-until']} has already passed (at ${formatTime(until)}), and keeps nothing`);
  }
  const warnings = ends.flatMap(({ setting, kept, earliest }) => {
    const { key, cappedBy } = setting;
    const bound = cappedBy && `only until ${formatTime(earliest)}, ${describeCeiling(cappedBy)}`;
    if (bound && kept && isTyped('keep-until')) return `${KEYS['keep-until']} keeps it ${bound}`;
    const isCutShort = key === 'idle-ttl' && isTyped(key) && !resolve(admission, key).cappedBy;
    return bound && isCutShort ? `${KEYS[key]} keeps it ${bound}` : [];
  });
  return { warnings };
}
