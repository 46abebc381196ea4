import { open, readFile, realpath, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { findOnPath, type Installer, type Progress } from './cache.js';
import { ended, type Workspace } from './workspace.js';

const PROGRESS_EVERY_MS = 10_000;
const LAST_WORDS = 50;

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((program) => findOnPath(program, env)).find(Boolean);
}

/** Installs packages from conda-forge and keeps only the named programs, which need nothing else of theirs. */
export function fromConda(
  conda: string,
  wanted: { readonly packages: readonly string[]; readonly programs: readonly string[] },
  env: NodeJS.ProcessEnv,
  progress: Progress,
): Installer {
  return async (binDir, workspace) => {
    const prefix = join(workspace.dir, 'env');
    await createPrefix(conda, { packages: wanted.packages, prefix }, workspace, env, progress);
    for (const program of wanted.programs) {
      await rename(await realpath(join(prefix, 'bin', program)), join(binDir, program));
    }
  };
}

/** Installs packages from conda-forge, with all that they need, in the folder `prefix`. */
export async function createPrefix(
  conda: string,
  { packages, prefix }: { readonly packages: readonly string[]; readonly prefix: string },
  workspace: Workspace,
  env: NodeJS.ProcessEnv,
  progress: Progress,
): Promise<void> {
  progress(`Installing ${packages.join(', ')} from conda-forge with ${basename(conda)} (only this once)`);
  const logPath = join(workspace.dir, 'log');
  const log = await open(logPath, 'w');
  const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  // With a package cache of its own, an install can neither meet another nor leave half a package in the user's.
  const isolation = {
    CONDA_PKGS_DIRS: join(workspace.dir, 'packages'),
    CONDA_REGISTER_ENVS: 'false',
  };
  const child = workspace.spawn(conda, [...args, ...packages], {
    env: { ...env, ...isolation },
    output: log.fd,
  });
  let waitedMs = 0;
  const ticker = setInterval(
    () => progress(`Still installing (${(waitedMs += PROGRESS_EVERY_MS) / 1000} s)`),
    PROGRESS_EVERY_MS,
  );
  await ended(child);
  clearInterval(ticker);
  await log.close();

  if (child.exitCode !== 0) {
    const said = stripVTControlCharacters(await readFile(logPath, 'utf8'));
    throw new Error(`${basename(conda)} failed: ${said.trim().split(/\s+/).slice(-LAST_WORDS).join(' ')}`);
  }
}
