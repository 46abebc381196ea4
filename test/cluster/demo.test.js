import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import t from 'tap';
import { Workspace } from '#dist/sandbox/workspace.js';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { KINDS } from '#dist/src/model/kinds.js';
import { waitFor } from '../support/index.js';
import { MAIN, tether } from '../support/tether.js';

t.setTimeout(600_000);

/** The user's environment, with a temporary folder that shows what the demo leaves behind. */
function environment(t, more) {
  const temporary = new Workspace('tether-demo-test-');
  t.teardown(() => temporary.close());
  return { ...process.env, NODE_OPTIONS: '', TMPDIR: temporary.dir, ...more };
}

function isListening(address) {
  const { hostname, port } = new URL(address);
  const socket = connect(Number(port), hostname);
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

await t.test('every scene shows its leak and its end, and --keep stays until Ctrl-C', async (t) => {
  const env = environment(t);
  const child = spawn(process.execPath, [MAIN, 'demo', '--keep'], { env });
  t.teardown(() => child.kill('SIGKILL'));
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const isUp = () => output.includes('The service logs to') || child.exitCode !== null;
  await waitFor('the scenes to end', isUp, { timeout: 500_000 });

  t.match(output, 'Every promise was kept (10 of 10).');
  const scenes = [...output.matchAll(/^== .* \((\w+)\) =/gm)].map(([, scene]) => scene);
  t.same(
    [...new Set(scenes)],
    ['teardown', 'operator', 'stuck', 'ghost', 'run', 'preview', 'race', 'brake'],
    'they print in order',
  );
  for (const leak of [
    /=> 3 pods outlived deployment\/web by .* OK deployment\/web went only after its pods/,
    /=> 2 pods left behind, with no owner .* OK job\/report went only after its pods/,
    /=> 3 pods outlived widget.example.com\/db .* OK widget.example.com\/db went only after/,
    /=> the pod is Pending.* OK the Job has failed/,
    /=> pod\/db still shows as Running.* OK pod\/db is removed/,
    /=> left behind: pod\/shell, service\/shell .* OK the pod was collected/,
    /=> left behind: deployment\/pr-42.* OK it slept, woke, and removed itself/,
    /=> 2 deployers running at once .* OK 1 deployer running/,
    /=> 5 migrations running at once .* OK 1 migration running/,
    /=> 26 shells deleted .* OK the brake held all 26 deletes/,
  ]) {
    t.match(output, leak, leak.source);
  }

  const [, kubeconfig] = /export KUBECONFIG='?(.+?)'? PATH=/.exec(output);
  const client = new KubeClient({ kubeconfig });
  const { webhooks } = await client.get(KINDS.MutatingWebhookConfiguration, { name: 'kube-tether' });
  client.close();
  const addresses = [client.server, webhooks[0].clientConfig.url];
  t.same(await Promise.all(addresses.map(isListening)), [true, true], 'the API server and the service stay up');

  child.kill('SIGINT');
  t.same(await closed, [0, null], 'Ctrl-C ends it');
  t.same(await Promise.all(addresses.map(isListening)), [false, false], 'and them');
  t.same(readdirSync(env.TMPDIR), [], 'and leaves no file');
});

await t.test('a broken promise fails the demo', async (t) => {
  const env = environment(t, { TETHER_IGNORE: 'true' });
  const { code, stdout } = await tether(['demo', 'race'], env);
  t.equal(code, 1);
  t.match(stdout, /BROKEN 2 deployers running at once[^]* of 2 promises BROKEN/);
  t.same(readdirSync(env.TMPDIR), [], 'it leaves no file either');
});
