// What is offered. test/node/completion.test.js presses Tab in real shells.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { wishOf } from '#dist/cli/completion/wish.js';
import { createProgram } from '#dist/cli/program.js';
import { tether } from '../../support/tether.js';

const wish = (line) => wishOf(createProgram('tether'), line.split(' '));
const words = (line) => wish(line).candidates.map(({ word }) => word);

t.test('commands, flags and their values come from the program', async (t) => {
  t.same(words('').slice(0, 3), ['serve', 'demo', 'status']);
  t.notOk(words('').includes('__complete'));
  t.same(words('--context scan '), words(''), "a flag's value is no command");
  t.ok(words('plan -').includes('--within'));
  t.notOk(words('scan -').includes('--within'));
  for (const line of ['scan -o ', 'scan -oj', 'scan -o=', 'scan --output=j'])
    t.same(words(line), ['text', 'json'], line);
  t.same(words('completion '), ['bash', 'zsh', 'fish']);
  for (const line of [
    'completion bash ',
    'bogus ',
    'keep deploy/web ',
    'keep deploy web ',
    'explain bogus/',
    'pause --for ',
  ]) {
    t.same(words(line), [], line);
  }
  t.has(wish('plan --profiles '), { for: 'files' });
});

t.test('names are looked up where, and as whom, the line says', async (t) => {
  const cluster = { context: 'prod', namespace: 'shop', as: 'me', asGroup: ['a', 'b'] };
  for (const flags of ['-n shop', '-nshop', '-n=shop', '--namespace=shop', '-n other --namespace shop']) {
    const line = `--context prod --as-group a explain --as=me --as-group b ${flags} sts/d`;
    t.has(wish(line), { for: 'names', kind: 'StatefulSet', lead: 'sts/', cluster }, flags);
  }
  t.has(wish('free --yes deployments '), { for: 'names', kind: 'Deployment', lead: '' });
  t.has(wish('pause --service-namespace '), { for: 'names', kind: 'Namespace' });
});

t.test('a silent server, a missing kubeconfig and a name with a control character offer nothing', async (t) => {
  const silent = createServer((socket) => socket.on('error', () => undefined).resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  t.teardown(() => silent.close());
  const config = {
    clusters: [{ name: 'one', cluster: { server: `https://127.0.0.1:${silent.address().port}` } }],
    contexts: ['one', 'x\u001b[2J'].map((name) => ({ name, context: { cluster: 'one' } })),
    'current-context': 'one',
  };
  const dir = t.testdir({ config: JSON.stringify(config) });
  const complete = (file, ...line) => tether(['__complete', '--', ...line], { KUBECONFIG: join(dir, file) });
  const nothing = { code: 0, stdout: ':4\n', stderr: '' };
  t.same(await complete('config', 'scan', '-n', ''), nothing);
  t.same(await complete('missing', 'scan', '-n', ''), nothing);
  t.same(await complete('config', '--context', ''), { ...nothing, stdout: 'one\n:4\n' });
});
