import { NEVER, parseDuration } from '../base/duration.js';
import { commandLine, quote } from '../base/text.js';
import { formatTime } from '../base/time.js';
import { endsOf } from '../features/planners.js';
import { keepUntilOn } from '../lifetimes/keep.js';
import { type Admission, deny, type Verdict } from '../model/admission.js';
import { keepCommand } from '../model/objects.js';
import { describeCeiling, describeOrigin, willIn } from '../model/plan-text.js';
import type { Facts } from '../model/plan.js';
import { ownText, resolve } from '../model/scope.js';
import { KEYS, type SettingKey } from '../model/settings.js';

/** Before the value is judged as any other, so that the denial can give the time to type. */
export function refuseKeepForDuration({ object, old, now }: Admission): Verdict {
  const text = ownText(object, 'keep-until');
  const duration = text === undefined || text === ownText(old, 'keep-until') ? undefined : parseDuration(text).value;
  if (text === undefined || duration === undefined || object.ownerReferences.length > 0) return {};
  return deny(
    `${KEYS['keep-until']}: ${quote(text)} is not valid: a duration does not say from when. Use ${formatTime(now + duration)}, which is that long from now, or tether keep.`,
  );
}

/** Tells whoever writes an object of an end that they have not typed, or cannot put off as far as they ask. */
export function warnOfEnds(admission: Admission, facts: Facts): Verdict {
  const { old, now, mode } = admission;
  const isTyped = (key: SettingKey): boolean =>
    ![undefined, ownText(old, key)].includes(ownText(admission.object, key));
  const mayDefault = !old && admission.object.ownerReferences.length === 0 && resolve(admission, 'default-ttl').value;
  if (!mayDefault && !isTyped('keep-until') && !isTyped('idle-ttl')) return {};

  const object = { ...admission.object, createdAt: old?.createdAt ?? now };
  const plans = endsOf({ ...admission, object }, facts);
  const warnings = plans.flatMap(({ setting, kept, at, notice }) => {
    const { key, cappedBy } = setting;
    const bound = cappedBy && `only until ${formatTime(notice?.dueAt ?? at)}, ${describeCeiling(cappedBy)}`;
    if (bound && kept && isTyped('keep-until')) return `${KEYS['keep-until']} keeps it ${bound}`;
    if (bound && key === 'idle-ttl' && isTyped(key) && !resolve(admission, key).cappedBy)
      return `${KEYS[key]} keeps it ${bound}`;
    if (key !== 'default-ttl' || old || at === NEVER) return [];
    const when = formatTime(notice?.dueAt ?? at);
    return `this ${object.kind.toLowerCase()} has no ttl, so it ${willIn(mode)} be deleted at ${when}. ${describeOrigin(setting)} To keep it: ${commandLine(...keepCommand(object))}`;
  });
  const until = isTyped('keep-until') ? keepUntilOn(object) : undefined;
  const isPast = until !== undefined && until <= now && object.ownerReferences.length === 0;
  return {
    warnings: isPast
      ? [`${KEYS['keep-until']} has already passed (at ${formatTime(until)}), and keeps nothing`]
      : warnings,
  };
}
