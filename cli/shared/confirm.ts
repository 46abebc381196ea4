import { createInterface } from 'node:readline';
import { UserError } from '../../src/base/errors.js';
import { printable } from '../../src/base/text.js';
import type { ClusterOptions } from './options.js';
import { note } from './output.js';

export interface AskingOptions extends ClusterOptions {
  readonly yes?: boolean;
}

export async function confirmed(command: string, question: string, { yes }: AskingOptions): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY)
    throw new UserError(`${command} asks before it starts, and there is no terminal to ask on: add --yes`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close it without an answer.
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(`${printable(question)} [y/N] `, resolve);
  });
  terminal.close();
  const agreed = /^y(es)?$/i.test(answer.trim());
  if (!agreed) note('Nothing is changed.');
  return agreed;
}
