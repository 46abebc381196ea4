import type { Admission, Verdict } from '../../model/admission.js';
import { MARKS } from '../../model/names.js';
import { controllerOf, isParent, isPod } from '../../model/objects.js';
import { asMarked } from '../../model/people.js';
import { isManaged, ownText, resolve } from '../../model/scope.js';
import { isLifetime, SETTING_KEYS } from '../../model/settings.js';

/** Whoever sets or changes one of these is named in `set-by`. */
export const ATTRIBUTED_KEYS = SETTING_KEYS.filter((key) => isLifetime(key) || key === 'sleep');

/** Only we write these two marks. A create loses those that it brings, and an update cannot change them. */
export function stampPeople(admission: Admission): Verdict {
  const { object, old } = admission;
  const sent = object.annotations;
  const isBare = sent?.[MARKS.createdBy] === undefined && sent?.[MARKS.setBy] === undefined;
  // Its controller may copy them to it, and would do so again and again. Nothing reads them there.
  if (controllerOf(object) && (old ? controllerOf(old) : isBare)) return {};

  const stored = old && !controllerOf(old) ? old.annotations : undefined;
  const isIgnored = resolve(admission, 'ignore').value !== 'false';
  const user = isIgnored || controllerOf(object) ? undefined : asMarked(admission.user.username);
  const takesCreator = isPod(object) || isParent(object) || object.kind === 'Namespace';
  const isMade = takesCreator && object.ownerReferences.length === 0 && isManaged(admission);
  const isSet = ATTRIBUTED_KEYS.some((key) => ownText(object, key) !== ownText(old, key));
  const hasAny = ATTRIBUTED_KEYS.some((key) => ownText(object, key) !== undefined);
  const annotations = {
    [MARKS.createdBy]: old ? stored?.[MARKS.createdBy] : isMade ? user : undefined,
    [MARKS.setBy]: !hasAny ? undefined : isSet ? user : stored?.[MARKS.setBy],
  };
  return { edit: { annotations } };
}
