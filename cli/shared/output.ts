import { commandLine, nameOf, printable } from '../../src/base/text.js';
import { type Finding, type Leak, LEAKS } from '../../src/inspect/findings.js';
import type { ClusterOptions } from './options.js';

/** Every line passes through `printable`, since most of them hold text from the cluster. */
export function print(...lines: readonly (string | readonly string[])[]): void {
  process.stdout.write(
    lines
      .flat()
      .map((line) => `${printable(line)}\n`)
      .join(''),
  );
}

/** Progress and warnings, which stay out of a pipe. */
export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** `printable` writes JSON's own escapes, so the values parse back unchanged. */
export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2).replace(/[^\n -~]+/g, printable)}\n`);
}

/** Lines in columns, as kubectl prints them. The last column is free text, and is left for the terminal to wrap. */
export function table(rows: readonly (readonly string[])[], indent = ''): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return cells.map((row) =>
    (indent + row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('   ')).trimEnd(),
  );
}

/** A table under a heading that counts its rows. Nothing, if it has none. */
export function section(heading: string, rows: readonly (readonly string[])[], ...header: string[]): string[] {
  return rows.length > 0 ? [`${heading} (${rows.length})`, ...table(header[0] ? [header, ...rows] : rows, '  ')] : [];
}

/** Reports on long work every two seconds if there is news, and not at all on short work. */
export function progress(): (line: string) => void {
  let quietUntil = performance.now() + 2000;
  let last: string | undefined;
  return (line) => {
    if (performance.now() < quietUntil || line === last) return;
    last = line;
    quietUntil = performance.now() + 2000;
    note(line);
  };
}

/** A command for the user to paste. It names the cluster and the user as this run did, so that it acts as no other. */
export function pasteable(words: readonly string[], { kubeconfig, context, as, asGroup }: ClusterOptions): string {
  const flags = Object.entries({ kubeconfig, context, as, 'as-group': asGroup }).flatMap(([name, values]) =>
    [values ?? []].flat().flatMap((value) => (value ? [`--${name}`, value] : [])),
  );
  return commandLine(...words, ...flags);
}

export interface ShownFinding {
  readonly leak: Leak;
  readonly namespace: string;
  readonly object: string;
  readonly why: string;
  readonly command: string;
}

/** In a stable order, as `-o json` prints them. */
export function shown(findings: readonly Finding[], options: ClusterOptions): ShownFinding[] {
  const keyOf = ({ namespace, object, command }: ShownFinding): string => `${namespace} ${object} ${command}`;
  return findings
    .map(({ leak, object, why, command }) => ({
      leak,
      namespace: object.namespace,
      object: nameOf(object),
      why,
      command: pasteable(command, options),
    }))
    .sort((a, b) => LEAKS.indexOf(a.leak) - LEAKS.indexOf(b.leak) || (keyOf(a) < keyOf(b) ? -1 : 1));
}

export function rowOf({ namespace, object, why }: ShownFinding): string[] {
  return [namespace, object, why];
}
