// `npm run binary`. It needs a Node that stands alone, which `npm test` does not ask for.
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { VERSION } from '#dist/cli/shared/version.js';
import { Workspace } from '#dist/sandbox/workspace.js';
import { clientProgram } from '../support/clients.js';
import { deployment, startCluster, startService } from '../support/index.js';
import { IMAGE_NODE, nodePrefix } from '../support/node-versions.js';
import { CHECKOUT, mustRun, run } from '../support/programs.js';

const workspace = new Workspace('tether-binary-');
t.teardown(() => workspace.close());
const out = join(workspace.dir, 'release files');
const SCRIPT = ['scripts/binary.js', `--out=${out}`];
await mustRun(process.execPath, SCRIPT, { cwd: CHECKOUT });
const archive = join(
  out,
  readdirSync(out).find((name) => name.endsWith('.tar.gz')),
);

const cluster = await startCluster(t);
await startService(t, cluster);
const ns = await cluster.namespace({ mode: 'enforce' });
await ns.create(deployment('web'));
const bare = { KUBECONFIG: cluster.env.KUBECONFIG, PATH: '' };
const tether = (args, env) => run(join(out, 'tether'), args, { cwd: '/', env: { ...bare, ...env } });

await t.test('it works with an empty PATH, and prints no warning of Node', async (t) => {
  t.same(await tether(['--version']), { code: 0, stdout: `${VERSION}\n`, stderr: '' });
  t.match(await tether(['status']), { code: 0, stdout: 'kube-tether is working.', stderr: /^$/ });
  t.match(await tether(['explain', 'deploy/web', '-n', ns.name]), { code: 0, stdout: 'has our finalizer' });
  t.match(await tether(['scan', '--bogus']), { code: 1, stderr: "unknown option '--bogus'" });
});

await t.test('its demo starts the service from the same file', async (t) => {
  const { HOME, XDG_CACHE_HOME, TETHER_K8S_BIN } = process.env;
  const { code, stdout } = await tether(['demo', 'teardown'], { HOME, XDG_CACHE_HOME, TETHER_K8S_BIN });
  t.match({ code, stdout }, { code: 0, stdout: 'Every promise was kept' });
});

await t.test('krew installs it by its manifest, and its advice sets up completion', async (t) => {
  const KREW_ROOT = join(workspace.dir, 'krew');
  const PATH = join(KREW_ROOT, 'bin') + delimiter + process.env.PATH;
  const env = { KREW_ROOT, PATH, HOME: workspace.dir, KREW_NO_UPGRADE_CHECK: '1' };
  const args = ['install', `--manifest=${join(out, 'krew.yaml')}`, `--archive=${archive}`];
  const installed = await run(await clientProgram('krew'), args, { env });
  t.match(installed, { code: 0 });
  t.match(await cluster.kubectl(['tether', '--help'], { env }), { code: 0, stdout: 'Usage: kubectl tether' });

  await mustRun('sh', ['-c', /ln -s .*/.exec(installed.stderr)[0]], { env });
  const completed = await cluster.kubectl(['__complete', 'tether', 'keep', '-n', ns.name, 'deploy/'], { env });
  t.equal(completed.stdout, 'deploy/web\n:4\n');
});

await t.test('its archive has the licences of what is in it', async (t) => {
  const notices = await mustRun('tar', ['-xzOf', archive, 'THIRD-PARTY']);
  for (const name of ['Node.js', 'fastify', '@kubernetes/client-node']) t.match(notices, `== ${name} `);
  t.match(notices, /== commander .*\s+\(The MIT License\)/);
});

await t.test('a Node that cannot stand alone is refused', async (t) => {
  const node = join(await nodePrefix(IMAGE_NODE), 'bin', 'node');
  t.match(await run(node, SCRIPT, { cwd: CHECKOUT }), { code: 1, stderr: 'is linked against libnode' });
});
