import { NEVER, parseDuration, parseLifetime, parseTimeout } from '../base/duration.js';
import { memoize } from '../base/memoize.js';
import type { Parsed } from '../base/parsed.js';
import { alternatives } from '../base/text.js';
import { parseTime } from '../base/time.js';

/** How a value is read, what to say if it cannot be, and what goes with values of its sort. */
export interface Form<T> {
  readonly parse: (text: string) => Parsed<T>;
  readonly accepted: string;
  readonly takesCeiling?: true;
  /** No message repeats it. */
  readonly isSecret?: true;
  /** It ends in a delete, and has a row in `LIFETIMES` or is a variant of one. */
  readonly isLifetime?: true;
  /** Setting it can get the object deleted, and so takes the right to delete it. */
  readonly needsDeleteRight?: true;
}

export type Ttl = { readonly after: number } | { readonly at: number };

export const timeout: Form<number> = {
  parse: memoize(parseTimeout),
  accepted: 'a duration such as 90s, 10m, 1h30m or 2d, or never',
  takesCeiling: true,
};

export const lifetime: Form<number> = {
  ...timeout,
  parse: memoize(parseLifetime),
  isLifetime: true,
  needsDeleteRight: true,
};

/** YAML reads a bare `on` or `off` as a boolean, which a template then writes as `true` or `false`. */
const TYPED_AS = new Map([
  ['true', 'on'],
  ['false', 'off'],
]);

export function meansChoice(text: string, choice: string): boolean {
  const word = text.trim().toLowerCase();
  return word === choice || TYPED_AS.get(word) === choice;
}

export function oneOf<const Choice extends string>(...choices: Choice[]): Form<Choice> {
  return {
    accepted: alternatives(choices),
    parse(text) {
      const value = choices.find((choice) => meansChoice(text, choice));
      return value ? { value } : { problem: 'it is not one of the choices' };
    },
  };
}

export function parseTtl(text: string): Parsed<Ttl> {
  const isTime = /^\s*\d{1,4}[-/]\d/.test(text);
  const parsed = isTime ? parseTime(text) : parseLifetime(text);
  if (parsed.problem !== undefined) return parsed;
  return { value: isTime ? { at: parsed.value } : { after: parsed.value } };
}

export function expiryOf(ttl: Ttl, createdAt: number): number {
  return 'at' in ttl ? ttl.at : createdAt + ttl.after;
}

export function parseKeepUntil(text: string): Parsed<number> {
  if (/^(forever|never)$/i.test(text.trim())) return { value: NEVER };
  return parseDuration(text).value === undefined ? parseTime(text) : { problem: 'a duration does not say from when' };
}

/** `off` is a sleep of no length. */
export const SLEEP: Form<number> = {
  accepted: 'a duration such as 12h or 4d, or off',
  takesCeiling: true,
  parse: memoize((text: string): Parsed<number> => {
    if (meansChoice(text, 'off')) return { value: 0 };
    const isEndless = /^(never|forever)$/i.test(text.trim());
    return isEndless ? { problem: 'that could mean no sleep, or one with no end' } : parseDuration(text);
  }),
};

export const MAX_CONTACT_LENGTH = 200;

export const CONTACT: Form<string> = {
  accepted: 'any text, such as an address or a channel',
  parse(input) {
    const value = input.trim();
    if (value.length > MAX_CONTACT_LENGTH) return { problem: `it is longer than ${MAX_CONTACT_LENGTH} characters` };
    return value ? { value } : { problem: 'it is empty' };
  },
};

const MOST_BRAKE = 1_000_000;

/** `off` is a limit that is never reached. */
export const BRAKE: Form<number> = {
  accepted: 'a whole number such as 25, or off',
  parse(input) {
    const text = input.trim().toLowerCase();
    if (meansChoice(text, 'off')) return { value: NEVER };
    if (!/^\d+$/.test(text)) return { problem: 'it is not a whole number' };
    return Number(text) <= MOST_BRAKE ? { value: Number(text) } : { problem: `it is more than ${MOST_BRAKE}` };
  },
};
