import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemons } from '#dist/sandbox/daemons.js';
import { LOOPBACK, reservePort } from '#dist/sandbox/ports.js';
import { Workspace } from '#dist/sandbox/workspace.js';
import { CHECKOUT, run } from '../../support/programs.js';
import { sealedDir } from './machine.js';
import { npmSetting, pushBase } from './stand-in-base.js';

/** Debian's registry on loopback, for the length of test `t`, and `npm run release` with a base that is in it. */
export async function startPublisher(t) {
  const images = join(sealedDir(), 'images');
  const workspace = new Workspace('tether-publisher-');
  t.teardown(() => workspace.close());
  const at = (name) => join(workspace.dir, name);
  const write = (name, text) => (writeFileSync(at(name), text), at(name));
  const quote = JSON.stringify;

  const host = `${LOOPBACK}:${(await reservePort()).port}`;
  const config = { version: 0.1, http: { addr: host }, storage: { filesystem: { rootdirectory: at('registry') } } };
  const daemons = new Daemons(workspace);
  daemons.start('docker-registry', ['serve', write('registry.yaml', quote(config))]);
  await daemons.waitFor('docker-registry', () => fetch(`http://${host}/v2/`));

  const storage = `[storage]\ndriver = "overlay"\ngraphroot = ${quote(images)}\nrunroot = ${quote(at('run'))}\n`;
  const volumes = `[containers]\nvolumes = [${quote(`${await npmSetting('cache')}:/cache`)}]\n`;
  const env = {
    ...process.env,
    BUILDAH_ISOLATION: 'chroot',
    CONTAINERS_STORAGE_CONF: write('storage.conf', storage),
    CONTAINERS_CONF: write('containers.conf', volumes),
  };
  await pushBase(at('base'), `${host}/base`, env);

  const out = at('release files');
  const script = ['scripts/release.js', `--out=${out}`, `--base-image=${host}/base:both`];
  const release = (...args) => run(process.execPath, [...script, ...args], { cwd: CHECKOUT, env });
  return { host, registry: `${host}/team`, out, release };
}
