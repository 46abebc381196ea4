import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '#dist/cli/shared/version.js';
import { GO_ARCHITECTURE } from '#dist/sandbox/releases.js';
import { UserError } from '#dist/src/base/errors.js';
import { NAME } from '#dist/src/model/names.js';
import { mustRun, run, showProgress } from '../../test/support/programs.js';
import { isLoopback } from './addresses.js';

const ARCHITECTURES = ['amd64', 'arm64'];

const buildah = async (...args) => (await mustRun('buildah', args.flat())).trim();
const tls = (reference) => `--tls-verify=${!isLoopback(reference)}`;

async function pull(base, architecture) {
  showProgress(`Pulling ${base} for ${architecture}`);
  const id = await buildah('pull', '--quiet', '--policy=always', tls(base), `--platform=linux/${architecture}`, base);
  // Given a base for one processor only, buildah would warn, and label it as the other's.
  const found = await buildah('inspect', '--type=image', '--format={{.OCIv1.Architecture}}', id);
  if (found !== architecture) throw new UserError(`${base} has no image for ${architecture}, only for ${found}`);
  return id;
}

/** Builds the Dockerfile for each processor, and pushes them under one tag. Gives `REPOSITORY@DIGEST`. */
export async function pushImage(registry, base, scratch) {
  // By id, since one name stands for only the image that was pulled last.
  const ids = {};
  for (const architecture of ARCHITECTURES) ids[architecture] = await pull(base, architecture);

  const list = `localhost/${NAME}-release:${randomUUID()}`;
  const repository = `${registry}/${NAME}`;
  const digestFile = join(scratch, 'digest');
  await buildah('manifest', 'create', list);
  try {
    for (const architecture of ARCHITECTURES) {
      showProgress(`Building the image for ${architecture}`);
      await buildah(
        ['build', '--layers', '--pull-never', `--platform=linux/${architecture}`, `--manifest=${list}`],
        [`--build-arg=BASE_IMAGE=${ids[architecture]}`, `--build-arg=BUILD_IMAGE=${ids[GO_ARCHITECTURE]}`],
        [`--label=org.opencontainers.image.version=${VERSION}`, '.'],
      );
    }
    showProgress(`Pushing ${repository}:${VERSION}`);
    const destination = `docker://${repository}:${VERSION}`;
    await buildah('manifest', 'push', '--all', tls(registry), `--digestfile=${digestFile}`, list, destination);
  } finally {
    await run('buildah', ['manifest', 'rm', list]);
  }
  return `${repository}@${readFileSync(digestFile, 'utf8').trim()}`;
}

/** Lists what is in the image as the registry has it, its base included. Gives the files' names. */
export async function writeSboms(syft, image, out) {
  const env = { ...process.env, SYFT_CHECK_FOR_APP_UPDATE: 'false' };
  const names = [];
  for (const architecture of ARCHITECTURES) {
    const name = `${NAME}-${VERSION}-linux-${architecture}.spdx.json`;
    showProgress(`Writing ${name}`);
    const args = ['scan', `registry:${image}`, `--platform=linux/${architecture}`];
    await mustRun(syft, [...args, `--output=spdx-json=${name}`], { cwd: out, env });
    names.push(name);
  }
  return names;
}
