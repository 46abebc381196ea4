import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '#dist/sandbox/cache.js';
import { createPrefix, findConda } from '#dist/sandbox/conda.js';
import { UserError } from '#dist/src/base/errors.js';
import { showProgress } from './programs.js';

const DOCKERFILE = readFileSync(new URL('../../Dockerfile', import.meta.url), 'utf8');

export const [, DEFAULT_BASE, IMAGE_NODE] = /^ARG BASE_IMAGE=(\S+\/node:(\d+)\S*)/m.exec(DOCKERFILE);

/** A folder with that Node from conda-forge in `bin`, and in `lib` the libraries that it needs beside it. */
export async function nodePrefix(version) {
  const dir = await cached(`node-${version}`, ['node'], process.env, async (target, workspace) => {
    const conda = findConda(process.env);
    if (!conda) throw new UserError(`install micromamba, which fetches Node ${version}`);
    const wanted = { packages: [`nodejs=${version}`], prefix: join(target, 'prefix') };
    await createPrefix(conda, wanted, workspace, process.env, showProgress);
    symlinkSync(join('prefix', 'bin', 'node'), join(target, 'node'));
  });
  return join(dir, 'prefix');
}
