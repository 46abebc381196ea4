import { type Command, Option } from 'commander';
import { parseDuration } from '../../src/base/duration.js';
import { UserError } from '../../src/base/errors.js';
import { describeBadValue } from '../../src/model/settings.js';
import type { Form } from '../../src/model/setting-forms.js';

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  readonly namespace?: string;
  readonly output?: 'text' | 'json';
}

export const OWN_NAMESPACE = "the service's own namespace; unset, the one that its registration names";

/** As docs/commands.md lists them. */
export const EXIT = { ok: 0, failed: 1, incomplete: 2, found: 3 } as const;

/** The flags that kubectl users expect. `namespace` says what -n means to this command. */
export function addClusterOptions(command: Command, namespace: string): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig; otherwise found as kubectl finds it')
    .option('--context <name>', 'the kubeconfig context')
    .option('--as <user>', 'the user or service account to impersonate')
    .option('--as-group <group>', 'a group to impersonate; may be repeated', collect)
    .addOption(formOption('-n, --namespace <name>', namespace, NAMESPACE));
}

export function checked(accepted: string, problem: string, read: (text: string) => unknown): Form<unknown> {
  return {
    accepted,
    parse(text) {
      const value = read(text.trim());
      return value === undefined ? { problem } : { value };
    },
  };
}

export const DURATION = { parse: parseDuration, accepted: 'a duration such as 90s, 10m, 1h30m or 2d' };
export const FORMAT = checked(
  'text or json',
  'it is not a format',
  (typed) => /^(text|json)$/.exec(shortFlagValue(typed).toLowerCase())?.[0],
);
export const NAMESPACE = checked(
  'lower-case letters, digits and hyphens',
  'it cannot be the name of a namespace',
  (typed) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.exec(shortFlagValue(typed))?.[0],
);

/** `label` is the flag or variable that it was typed in. */
export function readValue({ parse, accepted, isSecret }: Form<unknown>, typed: string, label: string): unknown {
  const { value, problem } = parse(typed);
  if (problem !== undefined && isSecret) throw new UserError(`${label} is not valid: ${problem}. Use ${accepted}.`);
  if (problem !== undefined) throw new UserError(describeBadValue(label, typed, problem, accepted));
  return value;
}

export function formOption(flags: string, description: string, form: Form<unknown>): Option {
  const option = new Option(flags, description);
  return option.argParser((typed) => readValue(form, typed, `--${option.name()}`));
}

export function selectorOption(): Option {
  return new Option('-l, --selector <selector>', 'only the objects with these labels, as kubectl takes it').argParser(
    shortFlagValue,
  );
}

/** Hands the flags that came before the command to the command, where a later one overrides or adds to them. */
export function handDown(program: Command, command: Command): void {
  const values = program.opts<Record<string, string | string[] | undefined>>();
  const given = program.options.flatMap((option) =>
    [values[option.attributeName()] ?? []].flat().flatMap((value) => (value ? [`--${option.name()}=${value}`] : [])),
  );
  const [stray] = command.parseOptions(given).unknown;
  if (stray) throw new UserError(`${command.name()} does not take ${stray.replace(/=.*/s, '')}`);
}

function collect(typed: string, earlier: readonly string[] = []): string[] {
  return [...earlier, typed];
}

// kubectl takes `-n=shop` and `-o=json`, where commander leaves the sign in the value.
function shortFlagValue(typed: string): string {
  return typed.replace(/^=/, '').trim();
}
