// How messages travel. test/quick/messages.test.js has what is sent when.
import t from 'tap';
import { NAME } from '#dist/src/model/names.js';
import { pod, startCluster, startService } from '../support/index.js';
import { eventually, gone, set } from '../support/outcomes.js';
import { startReceiver } from '../support/receiver.js';
import { tether, tetherJson } from '../support/tether.js';

t.setTimeout(600_000);
const cluster = await startCluster(t);
const [receiver, elsewhere] = [await startReceiver(t), await startReceiver(t)];
const url = `${receiver.url.replace('//', '//robot:p%40ss@')}/hooks/T0KEN?key=K3Y`;
const service = await startService(t, cluster, { env: { TETHER_NOTIFY_URL: `${url}\n` } });
const ns = await cluster.namespace({ mode: 'enforce' });
const TOLD = { ttl: '3s', 'expiry-notice': '2s' };

const check = async () =>
  (await tetherJson(['status'], cluster.env)).report.checks.find(({ check }) => check === 'notify');
const statusSays = (pattern) =>
  eventually(`status to say ${pattern}`, async () => pattern.test((await check())?.detail) && check());

await t.test(
  'a receiver that fails in any way delays nothing, shows in status, and is tried until it answers',
  async (t) => {
    const failures = [
      [(response) => response.writeHead(500).end(url), /it answered 500$/],
      [(response) => response.writeHead(307, { location: elsewhere.url }).end(), /307, and no redirect is followed$/],
      [() => undefined, /it did not answer within 10 s$/],
    ];
    for (const [at, [answer, words]] of failures.entries()) {
      receiver.answer = answer;
      await ns.create(pod(`pod-${at}`, set({ ...TOLD, contact: '<!channel> "x"' })));
      await gone(ns, 'Pod', `pod-${at}`);
      t.match(await statusSays(words), { result: 'warning', detail: /^--notify-url has taken no message since/ });
    }
    t.match(await tether(['status'], cluster.env), { code: 0, stdout: /is working, but see the warning/ });
    receiver.answer = (response) => response.writeHead(204).end();
    t.match(await statusSays(/last took a message/), { result: 'ok' });

    const { url: path, headers, body } = receiver.posts.at(-1);
    t.same(
      [path, headers.authorization, headers['content-type']],
      ['/hooks/T0KEN?key=K3Y', `Basic ${btoa('robot:p@ss')}`, 'application/json'],
    );
    t.same(
      body.items.filter(({ event }) => event === 'delete').map(({ object }) => object),
      ['pod/pod-0', 'pod/pod-1', 'pod/pod-2'],
    );
    t.match(body.items[0], { namespace: ns.name, at: /Z$/, contact: '<!channel> "x"', message: /^pod\/pod-0 w/ });
    t.match(body.text, /^kube-tether: .*3 deleted\n[^<]*&lt;!channel&gt;[^<]*$/);
    t.same(elsewhere.posts, []);
  },
);

await t.test('the address is in no log, Lease, status or error', async (t) => {
  receiver.close();
  await service.restart({ args: [`--alertmanager-url=${url}`] });
  const status = await eventually('the refusal', async () => {
    const { stdout } = await tether(['status'], cluster.env);
    return /alertmanager +warning .*cannot be reached: ECONNREFUSED/.test(stdout) && stdout;
  });
  const bad = await tether(['serve', '--notify-url', url.replace('http://', '')]);
  t.match(bad, { code: 1, stderr: /--notify-url is not valid: it is no such URL/ });
  const said = [
    service.logs,
    service.stderr,
    await cluster.get('Lease', NAME, { namespace: NAME }),
    status,
    bad,
    (await service.metrics()).text,
  ];
  t.notMatch(JSON.stringify(said), new RegExp(`T0KEN|K3Y|robot|p%40ss|:${new URL(receiver.url).port}\\b`));
});
