import type { Command, Option } from 'commander';
import { LEAKS } from '../../src/inspect/findings.js';
import { type Kind, KINDS, REVIEWED_KINDS } from '../../src/model/kinds.js';
import { spells } from '../../src/model/owner-name.js';
import type { ClusterOptions } from '../shared/options.js';

export interface Candidate {
  readonly word: string;
  readonly description?: string;
}

/** What may stand at the cursor. `lead` is the part of the word that is settled, such as `--output=` or `deploy/`. */
export type Wish = { readonly lead: string } & (
  | { readonly for: 'words'; readonly candidates: readonly Candidate[] }
  | { readonly for: 'files' }
  | { readonly for: 'contexts'; readonly cluster: ClusterOptions }
  | { readonly for: 'names'; readonly kind: Kind; readonly cluster: ClusterOptions }
);

interface Line {
  readonly command: Command;
  readonly operands: readonly string[];
  readonly cluster: ClusterOptions;
  /** The flag before the cursor, if that still lacks its value. */
  readonly open?: Option;
}

const oneOf = (words: readonly string[], lead = ''): Wish => ({
  for: 'words',
  lead,
  candidates: words.map((word) => ({ word })),
});

/** `words` follow the program's name. The last is the one at the cursor, and may be empty. */
export function wishOf(program: Command, words: readonly string[]): Wish {
  const typed = words.at(-1) ?? '';
  const { command, operands, cluster, open } = readLine(program, words.slice(0, -1));
  if (open) return valueOf(open, cluster, '');

  const help = command.createHelp();
  if (typed.startsWith('-')) {
    const { option, lead } = splitFlag(command, typed);
    if (option && lead) return valueOf(option, cluster, lead);
    const candidates = help.visibleOptions(command).map(({ long = '', description }) => ({ word: long, description }));
    return { for: 'words', lead: '', candidates };
  }
  if (command === program) {
    const commands = operands.every((word) => word === 'help') ? help.visibleCommands(program) : [];
    const candidates = commands.map((each) => ({ word: each.name(), description: each.description() }));
    return { for: 'words', lead: '', candidates };
  }
  return operandOf(command, operands, typed, cluster);
}

function readLine(program: Command, words: readonly string[]): Line {
  let command = program;
  let open: Option | undefined;
  const operands: string[] = [];
  const values = new Map<string, string[]>();
  const note = (option: Option, value: string): unknown =>
    values.set(option.name(), [...(values.get(option.name()) ?? []), value]);

  for (const word of words) {
    if (open) {
      note(open, word);
      open = undefined;
    } else if (word.startsWith('-')) {
      const { option, lead } = splitFlag(command, word);
      if (option && lead) note(option, word.slice(lead.length));
      else if (option?.required) open = option;
    } else {
      const named = operands.length === 0 && command.commands.find((each) => each.name() === word);
      if (named) command = named;
      else operands.push(word);
    }
  }
  const [kubeconfig, context, as, namespace] = ['kubeconfig', 'context', 'as', 'namespace'].map((name) =>
    values.get(name)?.at(-1),
  );
  return { command, operands, open, cluster: { kubeconfig, context, as, namespace, asGroup: values.get('as-group') } };
}

/** `lead` is what stands before the value, where the word holds one: `--namespace=`, `-n=` or the `-n` of `-nshop`. */
function splitFlag(command: Command, word: string): { option?: Option; lead?: string } {
  const lead = /^(--[^=]+=|-[^-](=|(?=.)))/.exec(word)?.[0];
  const flag = lead?.replace(/=$/, '') ?? word;
  return { option: command.options.find(({ long, short }) => flag === long || flag === short), lead };
}

function valueOf(option: Option, cluster: ClusterOptions, lead: string): Wish {
  if (/<(file|folder)>/.test(option.flags)) return { for: 'files', lead };
  if (option.name().endsWith('namespace')) return { for: 'names', kind: 'Namespace', cluster, lead };
  if (option.name() === 'context') return { for: 'contexts', cluster, lead };
  if (option.name() === 'output') return oneOf(['text', 'json'], lead);
  return oneOf(option.name() === 'fail-on' ? [...LEAKS, 'all'] : [], lead);
}

function operandOf(command: Command, operands: readonly string[], typed: string, cluster: ClusterOptions): Wish {
  const [argument] = command.registeredArguments;
  if (argument?.argChoices) return oneOf(argument.variadic || operands.length === 0 ? argument.argChoices : []);
  if (argument?.name() !== 'kind/name') return oneOf([]);

  const namesOf = (spelling: string, lead: string): Wish => {
    const kind = REVIEWED_KINDS.find((each) => spells(spelling, KINDS[each]));
    return kind ? { for: 'names', kind, cluster, lead } : oneOf([]);
  };
  const [first, second] = operands;
  if (first !== undefined) return second === undefined ? namesOf(first, '') : oneOf([]);
  const slash = typed.indexOf('/');
  if (slash >= 0) return namesOf(typed.slice(0, slash), typed.slice(0, slash + 1));
  return oneOf(REVIEWED_KINDS.map((kind) => `${kind.toLowerCase()}/`));
}
