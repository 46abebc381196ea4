import { parseLifetime } from '../base/duration.js';
import type { Parsed } from '../base/parsed.js';
import { alternatives, entriesIn, quote } from '../base/text.js';
import { isWorkloadKind, type Kind, KINDS, namedKinds, WORKLOAD_KINDS } from './kinds.js';
import { meantBy, spells } from './owner-name.js';

const MAX_LENGTH = 1000;

/** By kind, as it was spelled. A plain duration is under ''. */
export type DefaultTtl = ReadonlyMap<string, number>;

export function parseDefaultTtl(text: string): Parsed<DefaultTtl> {
  if (text.length > MAX_LENGTH) return { problem: `it is longer than ${MAX_LENGTH} characters` };
  const defaults = new Map<string, number>();
  for (const entry of entriesIn(text)) {
    const [, typed = '', duration = entry] = /^([a-z][\w.-]*)\s*=(.*)$/is.exec(entry) ?? [];
    const word = typed.toLowerCase();
    const { value, problem } = parseLifetime(duration.replace(/^\s*none$/i, 'never'));
    if (problem !== undefined)
      return { problem: entry === text.trim() && !word ? problem : `in ${quote(entry)}, ${problem}` };
    if (spells(word, KINDS.Namespace)) return { problem: 'a Namespace ends only by its own ttl or idle-ttl' };
    const twin = [...defaults.keys()].find(
      (other) => other === word || (kindMeantBy(word) ?? '') === kindMeantBy(other),
    );
    if (twin !== undefined) return { problem: word ? `it has ${word} twice` : 'it has two plain durations' };
    defaults.set(word, value);
  }
  return defaults.size > 0 ? { value: defaults } : { problem: 'it is empty' };
}

/** Undefined if the word is no pod, parent or named kind, or could be two. */
export function kindMeantBy(word: string): Kind | undefined {
  const kinds = [...WORKLOAD_KINDS, ...namedKinds()];
  const [meant, other] = meantBy(
    word,
    kinds.map((kind) => KINDS[kind]),
  );
  return other ? undefined : kinds.find((kind) => KINDS[kind] === meant);
}

/** What it names in vain, and what to do. It reads after the key's name. */
export function describeUncovered(defaults: DefaultTtl | undefined): string | undefined {
  const unknown = [...(defaults?.keys() ?? [])].filter((word) => word && !kindMeantBy(word));
  if (unknown.length === 0) return undefined;
  const remedy = "check the spelling, or have it added to the server's --lifetime-kinds";
  return `covers no ${alternatives(unknown.map(quote))}, which is no pod, parent or named kind: ${remedy}`;
}

/** A plain duration covers pods and built-in parents. A named kind is covered only by its name. */
export function defaultFor(defaults: DefaultTtl, kind: Kind): number | undefined {
  for (const [word, ttl] of defaults) if (spells(word, KINDS[kind]) && kindMeantBy(word) === kind) return ttl;
  return isWorkloadKind(kind) ? defaults.get('') : undefined;
}
