import { closestMatch } from 'leven';

/** Spells out control and direction characters, so that others' text cannot drive a terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\u200b-\u200d\ufeff]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 3).replace(/[\ud800-\udbff]$/, '')}...` : text;
}

/** A user's value, fit to repeat in a message. */
export function quote(value: string): string {
  return printable(JSON.stringify(shorten(value, 100)));
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function withArticle(noun: string): string {
  return `${/^[AEIOU]/.test(noun) ? 'an' : 'a'} ${noun}`;
}

/** "a, b or c" */
export function alternatives(choices: readonly string[]): string {
  return choices.length > 1 ? `${choices.slice(0, -1).join(', ')} or ${choices.at(-1) ?? ''}` : choices.join('');
}

/** The word that was probably meant, if any is near. */
export function nearestTo(typed: string, words: readonly string[]): string | undefined {
  const word = typed.trim().toLowerCase();
  return closestMatch(word, words, { maxDistance: Math.min(Math.ceil(word.length / 3), 4) + 1 });
}

/** "deployment/web", as kubectl takes it. */
export function nameOf({ kind, name }: { kind: string; name: string }): string {
  return `${kind.toLowerCase()}/${name}`;
}

/** The entries of a list of `KEY=VALUE`. A value may hold commas and spaces, so an entry ends only where a key begins. */
export function entriesIn(text: string): string[] {
  const entries = text.split(/[\n\r;]|[,\s](?=[a-z][\w./-]*\s*[=:])/i);
  return entries.map((entry) => entry.replace(/^[\s,]+|[\s,]+$/g, '')).filter(Boolean);
}

/** Undefined unless the text is a JSON object. */
export function parseRecord(text: string | undefined): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text ?? '');
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** One word for a POSIX shell, so that a printed command is safe to paste. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function commandLine(...words: readonly string[]): string {
  return words.map(shellWord).join(' ');
}
