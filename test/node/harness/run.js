// `npm run test:node [FILE...]`: fetches what needs the network, then runs each file in namespaces of its own.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ended, hasEnded, Workspace } from '#dist/sandbox/workspace.js';
import { UserError } from '#dist/src/base/errors.js';
import { removeCgroups } from './cgroups.js';
import { checkMachine, fetchPrograms } from './requirements.js';
import { fillNpmCache } from './stand-in-base.js';

const TESTS = fileURLToPath(new URL('..', import.meta.url));
const RUNNER = join(TESTS, '..', 'run.js');
const SEAL = ['unshare', '--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];
// Process 1 must reap the orphans that containerd makes. A shell does, and Node does not.
const INIT = ['/bin/sh', '-c', '"$@"; exit $?', 'init'];
const SEALED_NODE = [...SEAL, ...INIT, process.execPath, '--import', import.meta.resolve('./sealed.js')];
/** The files mostly wait for a kubelet. */
const JOBS = 3;
/** These start first, the last of them before the others, so that none runs on alone at the end. */
const LONG = ['release', 'pending', 'install', 'signs-of-life'].map((name) => `${name}.test.js`);

function testFiles(named) {
  const missing = named.find((file) => !existsSync(file));
  if (missing) throw new UserError(`there is no test file ${JSON.stringify(missing)}`);
  const all = readdirSync(TESTS).filter((file) => file.endsWith('.test.js'));
  const files = named.length > 0 ? named : all.map((file) => relative('.', join(TESTS, file)));
  return files.toSorted((a, b) => LONG.indexOf(basename(b)) - LONG.indexOf(basename(a)));
}

async function main() {
  const files = testFiles(process.argv.slice(2));
  await checkMachine();
  await fetchPrograms();

  const workspace = new Workspace('tether-node-');
  try {
    if (files.some((file) => /(install|release)\.test\.js$/.test(file))) await fillNpmCache(workspace.dir);
    // The watchdogs inside die with the namespaces, so their folders have to lie within this one.
    const env = { ...process.env, TMPDIR: workspace.dir };
    const args = [RUNNER, `--jobs=${JOBS}`, ...SEALED_NODE.map((word) => `--command=${word}`), ...files];
    const runner = workspace.spawn(process.execPath, args, { env, output: 'inherit' });
    const killGroup = () => hasEnded(runner) || process.kill(-runner.pid, 'SIGKILL');
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, killGroup);
    await ended(runner);
    await removeCgroups(workspace.dir);
    return runner.exitCode ?? 1;
  } finally {
    await workspace.close();
  }
}

process.exitCode = await main().catch((error) => {
  console.error(error instanceof UserError ? `test:node: ${error.message}` : error);
  return 1;
});
