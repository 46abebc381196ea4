import type { Command } from 'commander';
import { printable } from '../../src/base/text.js';
import { type Candidate, type Wish, wishOf } from './wish.js';

/** The bits of the last line, as kubectl reads them from a plug-in. With neither, the shell offers files. */
const NO_SPACE = 2;
const NO_FILES = 4;

/** Prints a line for each word that may stand at the cursor, with a tab before its description. */
export async function complete(program: Command, words: readonly string[]): Promise<void> {
  const wish = wishOf(program, words);
  const typed = words.at(-1) ?? '';
  const fitting = (await candidatesFor(wish))
    .map(({ word, description }) => ({ word: wish.lead + word, description }))
    .filter(({ word }) => word.startsWith(typed) && printable(word) === word);

  const isUnfinished = fitting.some(({ word }) => word.endsWith('/'));
  const directive = wish.for === 'files' ? 0 : NO_FILES | (isUnfinished ? NO_SPACE : 0);
  const lines = fitting.map(({ word, description }) => (description ? `${word}\t${description}` : word));
  process.stdout.write([...lines, `:${directive}\n`].join('\n'));
}

async function candidatesFor(wish: Wish): Promise<readonly Candidate[]> {
  if (wish.for === 'words') return wish.candidates;
  if (wish.for === 'files') return [];
  const { lookUp } = await import('./look-up.js');
  // An error would land in the middle of the line being typed. The command itself reports it.
  return (await lookUp(wish).catch(() => [])).map((word) => ({ word }));
}
