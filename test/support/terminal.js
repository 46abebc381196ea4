import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { commandLine } from '#dist/src/base/text.js';
import { eventually } from './outcomes.js';

export const kubectlOf = (cluster) => join(cluster.binDir, 'kubectl');

/** A client that someone is sitting at, for the length of test `t`. */
export const startClient = (t, ns, program, args) => start(t, ns, program, ['--namespace', ns.name, ...args]);

/** The same on a real terminal, which `-t` needs. `kill` sends SIGKILL to the client itself. */
export async function startAtTerminal(t, ns, program, args) {
  const line = `echo pid=$$.; exec ${commandLine(program, '--namespace', ns.name, ...args)}`;
  const { says, type } = start(t, ns, 'script', ['--quiet', '--command', line, '/dev/null']);
  const [, pid] = /pid=(\d+)\./.exec(await says(/pid=\d+\./));
  return { says, type, kill: () => process.kill(Number(pid), 'SIGKILL') };
}

export function start(t, { env }, program, args) {
  const child = spawn(program, args, { env });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  child.stdin.on('error', () => undefined);
  t.teardown(() => child.kill('SIGKILL'));

  async function says(pattern, input = '') {
    await eventually(`${program} to say ${pattern}`, () => {
      if (!pattern.test(output) && child.exitCode !== null) throw new Error(`${program} ended: ${output}`);
      child.stdin.write(input);
      return pattern.test(output);
    });
    return output;
  }
  const signal = (name) => child.kill(name);
  const type = (text) => child.stdin.write(text);
  return {
    says,
    type,
    signal,
    end: (name) => (signal(name), closed),
    attached: () => says(/^42$/m, 'echo $((6 * 7))\n'),
  };
}
