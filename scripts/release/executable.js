import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { GO_ARCHITECTURE } from '#dist/sandbox/releases.js';
import { UserError } from '#dist/src/base/errors.js';
import { mustRun } from '../../test/support/programs.js';
import { bundle } from './bundle.js';
import { archiveName } from './krew.js';

// Node's manual, "Single executable applications", gives these.
const PLACE = ['--sentinel-fuse=NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2', '--macho-segment-name=NODE_SEA'];

/** Writes `tether` and its archive to `out`: the Node that runs this, with the command inside. */
export async function writeExecutable(out, scratch) {
  if (process.config.variables.node_shared) {
    throw new UserError(
      `${process.execPath} is linked against libnode, as Debian's and conda-forge's are, so it cannot stand alone. Run this with a Node from nodejs.org`,
    );
  }
  const cwd = join(scratch, 'executable');
  const [main, output, config, file] = ['main.cjs', 'blob', 'sea.json', 'tether'].map((name) => join(cwd, name));
  const licences = await bundle(main);
  writeFileSync(join(cwd, 'THIRD-PARTY'), licences);
  // With a relative path, no folder of this machine shows in a stack trace.
  const settings = { main: 'main.cjs', output, useCodeCache: true, disableExperimentalSEAWarning: true };
  writeFileSync(config, JSON.stringify(settings));
  await mustRun(process.execPath, ['--experimental-sea-config', config], { cwd });

  copyFileSync(process.execPath, file);
  chmodSync(file, 0o755);
  const codesign = (...args) => process.platform === 'darwin' && mustRun('codesign', [...args, file]);
  await codesign('--remove-signature');
  await mustRun(process.execPath, ['node_modules/.bin/postject', file, 'NODE_SEA_BLOB', output, ...PLACE]);
  await codesign('--sign', '-');

  mkdirSync(out, { recursive: true });
  // One that is running cannot be written to.
  rmSync(join(out, 'tether'), { force: true });
  copyFileSync(file, join(out, 'tether'));
  copyFileSync('LICENSE', join(cwd, 'LICENSE'));
  const archive = join(out, archiveName(process.platform, GO_ARCHITECTURE));
  await create({ cwd, file: archive, gzip: true, portable: true }, ['tether', 'LICENSE', 'THIRD-PARTY']);
}
