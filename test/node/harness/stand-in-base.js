// The tests reach no public registry, so they make the image's base themselves.
import { cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { GO_ARCHITECTURE } from '#dist/sandbox/releases.js';
import { IMAGE_NODE, nodePrefix } from '../../support/node-versions.js';
import { CHECKOUT, mustRun } from '../../support/programs.js';
import { installBusybox } from './busybox-image.js';

export const OTHER_ARCHITECTURE = GO_ARCHITECTURE === 'amd64' ? 'arm64' : 'amd64';

export const npmSetting = async (key) => (await mustRun('npm', ['config', 'get', key])).trim();

/** Its first run needs a network. Only `npm ci` leaves in the cache exactly what `npm ci` will ask for. */
export async function fillNpmCache(dir) {
  const cwd = join(dir, 'packages');
  for (const file of ['package.json', 'package-lock.json', '.npmrc']) cpSync(join(CHECKOUT, file), join(cwd, file));
  await mustRun('npm', ['ci', '--prefix', cwd, '--prefer-offline', '--ignore-scripts', '--no-audit'], { cwd });
}

/**
 * Pushes `REPOSITORY:both`, and `REPOSITORY:one` for this machine's processor alone. That one has busybox, the image's
 * version of Node, and an npm that reads only /cache. The other's has no program, so nothing can be run on it.
 */
export async function pushBase(dir, repository, env) {
  const buildah = (...args) => mustRun('buildah', args, { env });
  await installNode(join(dir, GO_ARCHITECTURE, 'root'));
  const npm = `npm_config_offline=true npm_config_cache=/cache npm_config_registry=${await npmSetting('registry')}`;

  for (const architecture of [OTHER_ARCHITECTURE, GO_ARCHITECTURE]) {
    const context = join(dir, architecture);
    mkdirSync(join(context, 'root'), { recursive: true });
    writeFileSync(join(context, 'root', 'processor'), architecture);
    writeFileSync(join(context, 'Dockerfile'), `FROM scratch\nCOPY root /\nENV PATH=/bin ${npm}\n`);
    await buildah('build', `--platform=linux/${architecture}`, '--manifest=base', `--tag=${architecture}`, context);
  }
  await buildah('manifest', 'push', '--all', '--tls-verify=false', 'base', `docker://${repository}:both`);
  await buildah('push', '--tls-verify=false', `localhost/${GO_ARCHITECTURE}`, `docker://${repository}:one`);
}

async function installNode(root) {
  await installBusybox(root);
  const prefix = realpathSync(await nodePrefix(IMAGE_NODE));
  const node = join(prefix, 'bin', 'node');
  const libraries = (await mustRun('ldd', [node])).match(/\/\S+/g).map(normalize);
  for (const path of [node, ...libraries, join(prefix, 'lib', 'node_modules', 'npm')]) {
    cpSync(realpathSync(path), join(root, path.replace(prefix, '')), { recursive: true, dereference: true });
  }
  symlinkSync('/lib/node_modules/npm/bin/npm-cli.js', join(root, 'bin', 'npm'));
  mkdirSync(join(root, 'usr', 'bin'), { recursive: true });
  symlinkSync('/bin/busybox', join(root, 'usr', 'bin', 'env'));
}
