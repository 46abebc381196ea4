// `npm run test:node [FILE...]`: fetches what needs the network, then runs sealed.js in namespaces of its own.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ended, Workspace } from '#dist/sandbox/workspace.js';
import { UserError } from '#dist/src/base/errors.js';
import { removeCgroups } from './cgroups.js';
import { checkMachine, fetchPrograms } from './requirements.js';
import { fillNpmCache } from './stand-in-base.js';

const TESTS = fileURLToPath(new URL('..', import.meta.url));
const SEALED = fileURLToPath(new URL('sealed.js', import.meta.url));
const SEAL = ['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];
// Process 1 must reap the orphans that containerd makes. A shell does, and Node does not.
const INIT = ['/bin/sh', '-c', '"$@"; exit $?', 'init'];

function testFiles(named) {
  const missing = named.find((file) => !existsSync(file));
  if (missing) throw new UserError(`there is no test file ${JSON.stringify(missing)}`);
  const all = readdirSync(TESTS).filter((file) => file.endsWith('.test.js'));
  return named.length > 0 ? named : all.map((file) => join(TESTS, file));
}

async function main() {
  const files = testFiles(process.argv.slice(2));
  await checkMachine();
  const kubelet = await fetchPrograms();

  const workspace = new Workspace('tether-node-');
  if (files.some((file) => /(install|release)\.test\.js$/.test(file))) {
    await fillNpmCache(workspace.dir).catch((error) => workspace.close().then(() => Promise.reject(error)));
  }
  // The watchdogs inside die with the namespaces, so their folders have to lie within this one.
  const env = { ...process.env, TMPDIR: workspace.dir };
  const command = [...SEAL, ...INIT, process.execPath, SEALED, workspace.dir, kubelet, ...files];
  const sealed = workspace.spawn('unshare', command, { env, output: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => sealed.kill('SIGKILL'));
  try {
    await ended(sealed);
    await removeCgroups(workspace.dir);
  } finally {
    await workspace.close();
  }
  return sealed.exitCode ?? 1;
}

process.exitCode = await main().catch((error) => {
  console.error(error instanceof UserError ? `test:node: ${error.message}` : error);
  return 1;
});
