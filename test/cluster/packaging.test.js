import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { Workspace } from '#dist/sandbox/workspace.js';
import { FINALIZER } from '#dist/src/model/names.js';
import { deployment, startCluster, startService } from '../support/index.js';
import { CHECKOUT, mustRun, run } from '../support/programs.js';
import { sized } from '../support/size.js';

t.setTimeout(600_000);
const { version } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json')));

const workspace = new Workspace('tether-package-');
t.teardown(() => workspace.close());
// As in a user's shell: without tap's loaders, and without the checkout's own programs on PATH.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(NODE_OPTIONS|_?TAP|npm_)/.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
};

function copyCheckout(name) {
  const filter = (path) => !/^(\.git|\.tap|node_modules|dist|test)$/.test(path.slice(CHECKOUT.length));
  cpSync(CHECKOUT, join(workspace.dir, name), { recursive: true, filter });
  return join(workspace.dir, name);
}

// What a build of other sources would have left.
const STALE = ['dist/cli/renamed.js', 'dist/src/moved/away/file.js'];

const SOURCES = {
  // In a copy, because packing builds, and other tests are running from the checkout's build.
  async 'the tarball'() {
    const cwd = copyCheckout('checkout');
    cpSync(join(CHECKOUT, 'dist'), join(cwd, 'dist'), { recursive: true });
    for (const file of STALE) {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      writeFileSync(join(cwd, file), '');
    }
    symlinkSync(join(CHECKOUT, 'node_modules'), join(cwd, 'node_modules'));
    await mustRun('npm', ['pack', '--pack-destination', workspace.dir], { cwd, env });
    return join(workspace.dir, `kube-tether-${version}.tgz`);
  },

  // A repository of the files as they are now, committed or not.
  async 'a git URL'() {
    const cwd = copyCheckout('repository');
    const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '.'], ['commit', '--message=Everything']]) {
      await mustRun('git', [...settings.flatMap((each) => ['-c', each]), ...args], { cwd, env });
    }
    return `git+${pathToFileURL(cwd)}`;
  },
};

async function install([source, prepare], index) {
  const cwd = join(workspace.dir, `user ${index}`);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{}');
  await mustRun('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await prepare()], { cwd, env });
  return { source, cwd, bin: join(cwd, 'node_modules', '.bin') };
}

// From git, npm installs every development dependency and compiles from scratch.
const sources = Object.entries(SOURCES).slice(0, sized(1, 2));
const installations = await Promise.all(sources.map(install));
const cluster = await startCluster(t, { node: false });
const ns = await cluster.namespace({ mode: 'enforce' });

await t.test('a build removes what has no source, and keeps what makes the next one quick', async (t) => {
  const isLeft = (path) => existsSync(join(workspace.dir, 'checkout', path));
  t.same([...STALE, 'dist/src/moved'].filter(isLeft), []);
  t.ok(isLeft('dist/tsconfig.tsbuildinfo'));
});

for (const { source, cwd, bin } of installations) {
  await t.test(`installed from ${source}`, async (t) => {
    await t.test('tether serve stamps, and kubectl tether takes it out', async (t) => {
      const service = await startService(t, cluster, { main: join(bin, 'tether') });
      t.same((await ns.create(deployment('web'), { dryRun: 'All' })).metadata.finalizers, [FINALIZER]);

      const plugin = (...args) =>
        cluster.kubectl(['tether', ...args], { cwd, env: { PATH: bin + delimiter + env.PATH } });
      t.match(await plugin('--help'), { code: 0, stdout: 'Usage: kubectl tether' });
      await service.stop();
      t.match(await plugin('uninstall', '--yes'), { code: 0, stdout: 'kube-tether is uninstalled' });
    });

    await t.test('tether demo runs', async (t) => {
      t.match(await run(join(bin, 'tether'), ['demo', 'teardown'], { cwd, env }), { code: 0, stdout: /kube-tether/ });
    });

    await t.test('the chart comes with it', async (t) => {
      const chart = join(cwd, 'node_modules', 'kube-tether', 'manifests', 'chart');
      t.match(await cluster.helm(['lint', '--set=image.repository=x', chart]), { code: 0 });
    });
  });
}
