// Which Namespace is given which profile.
import { alternatives, nameOf, nearestTo } from '../../base/text.js';
import { type Admission, deny, type Verdict, warn } from '../../model/admission.js';
import { LABELS } from '../../model/names.js';
import { isTerminating, type KubeObject } from '../../model/objects.js';
import { missingProfileOf, type Profile, profilesMatching } from '../../model/profiles.js';
import { type Installation, neverManaged } from '../../model/scope.js';
import { meansChoice } from '../../model/setting-forms.js';
import { describeBadValue } from '../../model/settings.js';

/** Stands for the characters that the API server has yet to add to a `generateName`. Only a `*` fits them. */
const GENERATED = '?????';

/** Gives a new Namespace the profile that its name matches, and that profile's mode, unless it has either label. */
export function labelByName({ object, old, raw }: Admission, { namespace, profiles }: Installation): Verdict {
  const isLabelled = (object.labels?.[LABELS.mode] ?? object.labels?.[LABELS.profile]) !== undefined;
  if (old || isLabelled || neverManaged(namespace).includes(object.name)) return {};
  const matches = profilesMatching(object.name || (raw.metadata?.generateName ?? '') + GENERATED, profiles);
  const [profile, other] = matches;
  if (!profile) return {};
  const subject = object.name ? nameOf(object) : 'this namespace';
  if (other) return warn(`${subject} is NOT managed: ${describeClash(matches)}. Label it by hand`);
  const settings = Object.entries(profile.settings).map(([key, text]) => `, ${key}=${text}`);
  return {
    edit: { labels: { [LABELS.mode]: profile.mode, [LABELS.profile]: profile.name } },
    ...warn(`by its name, ${subject} has the profile ${profile.name}: mode=${profile.mode ?? ''}${settings.join('')}`),
  };
}

/** A label that is already stored never blocks an update. */
export function judgeProfileLabel({ object, old }: Admission, { profiles = [] }: Installation): Verdict {
  const label = object.labels?.[LABELS.profile];
  if (label === undefined || label === old?.labels?.[LABELS.profile]) return {};
  if (missingProfileOf(object) !== undefined) {
    return deny(describeBadValue(LABELS.profile, label, 'there is no such profile', describeChoice(label, profiles)));
  }
  return object.labels?.[LABELS.mode] === undefined
    ? warn(`the profile ${label} has no effect until ${nameOf(object)} has the label ${LABELS.mode} too`)
    : {};
}

/** The profiles whose names match an existing Namespace that has none, and has not said `off`. */
export function profilesAwaiting(namespace: KubeObject, installation: Installation): Profile[] {
  const { kind, name, labels } = namespace;
  if (kind !== 'Namespace' || isTerminating(namespace) || neverManaged(installation.namespace).includes(name))
    return [];
  const hasChosen = labels?.[LABELS.profile] !== undefined || meansChoice(labels?.[LABELS.mode] ?? '', 'off');
  return hasChosen ? [] : profilesMatching(name, installation.profiles);
}

export function describeClash(profiles: readonly Profile[]): string {
  return `its name matches the profiles ${profiles.map(({ name }) => name).join(' and ')}, so none of them applies`;
}

/** It reads after "Use". */
export function describeChoice(typed: string, profiles: readonly Profile[]): string {
  const names = profiles.map(({ name }) => name);
  return nearestTo(typed, names) ?? (alternatives(names) || "one from the chart's profiles, which has none yet");
}
