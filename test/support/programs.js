import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { getPriority, setPriority } from 'node:os';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { UserError } from '#dist/src/base/errors.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

export const showProgress = (message) => console.error(`# ${message}`);

/** Runs a program to its end, whatever its exit code. */
export async function run(program, args, { input, ...options } = {}) {
  const child = spawn(program, args, options);
  // The proxies and simulated nodes of this process must not starve beside it.
  if (child.pid) setPriority(child.pid, Math.max(getPriority(), 10));
  // It may exit without reading.
  child.stdin.on('error', () => undefined);
  child.stdin.end(typeof input === 'object' ? JSON.stringify(input) : input);
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr };
}

/** Runs a program that has to succeed, and gives its stdout. */
export async function mustRun(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new UserError(`${[program, ...args].join(' ')} failed: ${stderr.trim()}`);
  return stdout;
}
