// Reads profiles as they are typed. templates/_profiles.tpl in the chart accepts the same.
import { UserError } from '../base/errors.js';
import { alternatives, nearestTo, quote } from '../base/text.js';
import { OWN_LIFETIMES, type Profile } from './profiles.js';
import { lifetime, oneOf } from './setting-forms.js';
import { describeBadValue, hasFlag, SETTING_KEYS, type SettingKey, SETTINGS } from './settings.js';

export const PROFILE_KEYS: readonly SettingKey[] = [...SETTING_KEYS.filter(hasFlag), ...OWN_LIFETIMES];
/** The leader writes them on its Lease at each renewal. */
const MOST_PROFILES = 50;
const MOST_PATTERNS = 20;

const FIELDS = ['names', 'mode', 'settings'];
const MODE = oneOf('audit', 'enforce');
const LABEL_VALUE = /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i;
const PATTERN = /^[a-z0-9*]([-a-z0-9*]{0,61}[a-z0-9*])?$/;

/** Throws a UserError that begins with `label`, and names the profile and the cause. */
export function readProfiles(typed: unknown, label: string): Profile[] {
  const entries = entriesOf(typed, label, 'each profile under its name');
  if (entries.length > MOST_PROFILES) throw new UserError(`${label} has more than ${MOST_PROFILES} profiles.`);
  return entries.map(([name, fields]) => {
    if (LABEL_VALUE.test(name)) return readProfile(name, fields, `${label}: the profile ${name}`);
    const accepted = 'up to 63 letters, digits, hyphens, underscores and dots, with a letter or digit at each end';
    throw new UserError(describeBadValue(label, name, "a profile's name is the value of a label", accepted));
  });
}

function readProfile(name: string, typed: unknown, label: string): Profile {
  const fields = new Map(entriesOf(typed, label, 'names, mode and settings'));
  for (const field of fields.keys()) if (!FIELDS.includes(field)) throw unknownKey(label, field, FIELDS);
  const names = textOf(fields.get('names'), `${label}: names`)
    .split(/[\s,]+/)
    .filter(Boolean);
  if (names.length > MOST_PATTERNS) throw new UserError(`${label} has more than ${MOST_PATTERNS} names.`);
  for (const pattern of names.filter((each) => !PATTERN.test(each))) {
    const accepted = 'lower-case letters, digits and hyphens, and * for any text, as in pr-*';
    throw new UserError(describeBadValue(`${label}: names`, pattern, 'no Namespace has such a name', accepted));
  }

  const typedMode = textOf(fields.get('mode'), `${label}: mode`);
  const { value: mode, problem } = MODE.parse(typedMode);
  if (typedMode && problem) throw new UserError(describeBadValue(`${label}: mode`, typedMode, problem, MODE.accepted));
  if (names.length > 0 && !mode)
    throw new UserError(`${label} has names, and so needs a mode for those Namespaces: ${MODE.accepted}.`);
  if (names.length === 0 && mode)
    throw new UserError(`${label} has a mode and no names to give it to. Add names, or leave the mode out.`);
  return { name, names, ...(mode && { mode }), settings: readSettings(fields.get('settings'), label) };
}

function readSettings(typed: unknown, label: string): Profile['settings'] {
  const settings: Partial<Record<SettingKey, string>> = {};
  for (const [word, value] of entriesOf(typed, `${label}: settings`, 'each value under its key, as in idle-ttl: 3d')) {
    const key = PROFILE_KEYS.find((each) => each === word);
    if (!key) throw unknownKey(`${label}: settings`, word, PROFILE_KEYS);
    const text = textOf(value, `${label}: ${key}`);
    if (!text) continue;
    // A time would be the end of each Namespace that is made after it.
    const { parse, accepted } = key === 'ttl' ? lifetime : SETTINGS[key];
    const { problem } = parse(text);
    if (problem !== undefined) throw new UserError(describeBadValue(`${label}: ${key}`, text, problem, accepted));
    settings[key] = text;
  }
  return settings;
}

/** In the order of their keys, as Helm writes them. As in Helm, a null takes its key away. */
function entriesOf(typed: unknown, label: string, wanted: string): [string, unknown][] {
  if (typed === undefined || typed === null) return [];
  if (typeof typed !== 'object' || Array.isArray(typed)) throw new UserError(`${label} is no map. Give it ${wanted}.`);
  const entries = Object.entries(typed).filter(([, value]) => value !== null);
  return entries.sort(([a], [b]) => (a < b ? -1 : 1));
}

/** YAML reads a bare `25` or `off` as a number or a boolean. A list is its items with commas between. */
function textOf(typed: unknown, label: string): string {
  const items = [typed ?? []].flat().map((item: unknown) => {
    if (typeof item === 'string' || typeof item === 'number' || typeof item === 'boolean') return String(item);
    throw new UserError(`${label} is not valid: it is no text, and no list of texts.`);
  });
  return items.join(', ').trim();
}

function unknownKey(label: string, typed: string, known: readonly string[]): UserError {
  const isMisplaced = known === FIELDS && PROFILE_KEYS.some((key) => key === typed);
  const isSetting = SETTING_KEYS.some((key) => key === typed);
  const nearest = isSetting ? undefined : nearestTo(typed, known);
  const hint = nearest ? `Did you mean ${nearest}?` : `Use ${alternatives(known)}.`;
  return new UserError(`${label} takes no ${quote(typed)}. ${isMisplaced ? 'Put it under settings.' : hint}`);
}
