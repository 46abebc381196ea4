import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { wrap } from '#dist/cli/demo/render.js';
import { timelineOf } from '#dist/cli/demo/timeline.js';
import { parseObjectName } from '#dist/cli/shared/object-name.js';
import { pasteable, table } from '#dist/cli/shared/output.js';
import { reservePort } from '#dist/sandbox/ports.js';
import { run } from '../../support/programs.js';
import { tether } from '../../support/tether.js';

t.setTimeout(300_000);

const [closed, webhook] = [await reservePort(), await reservePort()];
const taken = createServer().listen(0, '127.0.0.1');
await once(taken, 'listening');
t.teardown(() => taken.close());

const dir = t.testdir({
  config: JSON.stringify({
    clusters: ['one', 'two'].map((name) => ({ name, cluster: { server: `https://127.0.0.1:${closed.port}/${name}` } })),
    contexts: ['one', 'two'].map((name) => ({ name, context: { cluster: name, user: name } })),
    'current-context': 'one',
  }),
  'no-client.mjs': `export const resolve = (name, context, next) =>
    name.includes('client-node') ? Promise.reject(new Error('the client was loaded')) : next(name, context);`,
});
const config = join(dir, 'config');
const env = { HOME: dir, KUBECONFIG: config };
const serve = (port) => ['serve', '--url', `https://127.0.0.1:${port}`, '--probe-port', '0'];

await t.test('help does not load the Kubernetes client', async (t) => {
  const guarded = { ...env, NODE_OPTIONS: `--no-warnings --loader=${JSON.stringify(join(dir, 'no-client.mjs'))}` };
  t.match(await tether(['--help'], guarded), {
    code: 0,
    stdout: /serve[^]*demo[^]*status[^]*explain[^]*scan[^]*uninstall/,
  });
  t.match(await tether(['demo', '--help'], guarded), { code: 0, stdout: /teardown/ });
  t.match(await tether(['scan'], guarded), { code: 1, stderr: /the client was loaded/ }, 'though a command does');
});

await t.test('an expected failure is one line', async (t) => {
  const cases = [
    ['an unknown command', ['scna'], /unknown command 'scna' \(Did you mean scan\?\)/],
    ['an unknown flag', ['scan', '--al\u001b[2J'], /unknown option '--al\\u001b\[2J'/],
    ['an unknown flag of serve', ['serve', '--prot', '1'], /unknown option '--prot'/],
    ['a timeout that the API server refuses', ['serve', '--review-timeout=31s'], /whole seconds from 1s to 30s/],
    ['an unknown format', ['status', '-o', 'yaml'], /"yaml" is not valid: it is not a format/],
    ['an unknown scene', ['demo', 'leak'], /Allowed choices are teardown/],
    ['a cluster for the demo', ['--context', 'one', 'demo'], /demo does not take --context/],
    ['a group for the demo', ['--as-group', 'a', 'demo'], /demo does not take --as-group/],
    ['a group without a user', ['scan', '--as-group', 'a'], /only with a user: give --as too/],
    ['a user of two lines', ['scan', '--as', 'a\nb'], /cannot be impersonated/],
    ['a namespace that is a path', ['scan', '-n', 'a/../b'], /cannot be the name of a namespace/],
    ['a name without a kind', ['explain', 'web'], /"web": it is not of the form KIND\/NAME/],
    ['a missing kubeconfig', ['status', '--kubeconfig', join(dir, 'none')], /no kubeconfig at .*none/],
    ['a missing kubeconfig before serve', ['--kubeconfig', join(dir, 'none'), 'serve'], /no kubeconfig at .*none/],
    ['an unknown context', ['explain', 'po/a', '--context', 'three'], /no context "three".*it has: one, two/],
    ['an unreachable API server', ['uninstall', '--yes'], /\/one cannot be reached: .*ECONNREFUSED/],
    ['a context before the command', ['--context=two', 'scan'], /\/two cannot be reached/],
    ['a later context, which wins', ['--context=two', 'scan', '--context=one'], /\/one cannot be reached/],
    ['an unreachable API server for serve', serve(webhook.port), /\/one cannot be reached/],
    ['a taken port', serve(taken.address().port), /port \d+: it is in use/],
  ];
  for (const [name, args, message] of cases) {
    const { code, stderr } = await tether(args, env);
    t.match({ code, stderr, lines: stderr.split('\n').length - 1 }, { code: 1, stderr: message, lines: 1 }, name);
  }
});

t.test('an object is named as kubectl takes it', async (t) => {
  for (const typed of [
    'deploy/web',
    'Deployment/web',
    'deployments.apps/web',
    'deployments.v1.apps/web',
    ' deploy / web',
  ]) {
    t.same(parseObjectName('explain', typed), { kind: 'Deployment', name: 'web' }, typed);
  }
  t.same(parseObjectName('explain', 'svc/a.b'), { kind: 'Service', name: 'a.b' });
  t.throws(
    () => parseObjectName('explain', 'jobs.batch.volcano.sh/web'),
    /the kind .* is not/,
    "another project's Job",
  );
  t.throws(() => parseObjectName('explain', 'pod/..'), /cannot be the name of a Pod/);
});

t.test('a printed command reaches the program word for word', async (t) => {
  const words = ['a b', "it's", '$(echo x)', '`x`', '*', '~', '', 'a;b', '"'];
  const command = pasteable(['printf', '%s|', ...words], { context: 'my cluster', as: 'a b', asGroup: ['c', 'd'] });
  const flags = ['--context', 'my cluster', '--as', 'a b', '--as-group', 'c', '--as-group', 'd'];
  t.equal((await run('/bin/sh', ['-c', command])).stdout, [...words, ...flags, ''].join('|'));
});

t.test('text keeps to its place', async (t) => {
  const rows = [
    ['a\nb', 'one'],
    ['c', 'two'],
  ];
  t.same(table(rows), ['a\\u000ab   one', 'c          two']);
  t.same(wrap('one two three abcdefghijkl', 7), ['one two', 'three', 'abcdefg', 'hijkl']);
});

t.test("the demo's timeline follows etcd's order, not the order of arrival", async (t) => {
  const gone = (kind, name, at, revision) => ({ kind, name, at, revision, gone: true, object: {} });
  const sightings = [gone('Deployment', 'web', 3000, 9), gone('Pod', 'a', 3100, 7), gone('Pod', 'b', 3200, 8)];
  t.same(timelineOf([{ at: 1000, text: 'delete' }], sightings), [
    { seconds: 0, text: 'delete' },
    { seconds: 2, text: '2 pods are gone' },
    { seconds: 2, text: 'deployment/web is gone' },
  ]);
});
