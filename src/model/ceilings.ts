import { parseDuration } from '../base/duration.js';
import type { Parsed } from '../base/parsed.js';
import { alternatives, entriesIn, nearestTo, quote } from '../base/text.js';
import { PREFIX } from './names.js';

const MAX_LENGTH = 1000;

/** How far an object may raise each setting, in milliseconds. For `ignore`, there only is one or is none. */
export type Ceilings = Readonly<Partial<Record<string, number>>>;

export function parseCeilings(text: string, cappedKeys: readonly string[]): Parsed<Ceilings> {
  if (text.length > MAX_LENGTH) return { problem: `it is longer than ${MAX_LENGTH} characters` };
  if (text.trim().toLowerCase() === 'none') return { value: {} };
  const ceilings: Record<string, number> = {};
  for (const entry of entriesIn(text)) {
    const [, typed, value = ''] = /^([^=]*?)\s*=\s*(.*)$/s.exec(entry) ?? [];
    if (typed === undefined) return { problem: `${quote(entry)} is not of the form KEY=VALUE` };
    const key = typed.toLowerCase().replace(PREFIX, '');
    const { value: ceiling, problem } = parseEntry(key, value, cappedKeys);
    if (problem !== undefined) return { problem: `in ${quote(entry)}, ${problem}` };
    if (key in ceilings) return { problem: `it has ${key} twice` };
    ceilings[key] = ceiling;
  }
  return Object.keys(ceilings).length > 0 ? { value: ceilings } : { problem: 'it is empty' };
}

function parseEntry(key: string, value: string, cappedKeys: readonly string[]): Parsed<number> {
  if (key === 'ignore') return value.toLowerCase() === 'false' ? { value: 0 } : { problem: 'ignore takes only false' };
  if (!cappedKeys.includes(key)) {
    const keys = [...cappedKeys, 'ignore'];
    const nearest = nearestTo(key, keys);
    return { problem: `the key is not ${nearest ? `known (did you mean ${nearest}?)` : alternatives(keys)}` };
  }
  return /^(never|forever)$/i.test(value) ? { problem: 'that is no ceiling: leave the key out' } : parseDuration(value);
}
