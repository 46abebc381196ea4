import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { deepStrictEqual, doesNotMatch, equal, match, ok } from 'node:assert/strict';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { LOOPBACK } from '#dist/sandbox/ports.js';
import { HISTORY_MAP, LABELS, MARKS } from '#dist/src/model/names.js';
import { KEYS } from '#dist/src/model/settings.js';
import { LIMITS } from '#dist/webhooks/limits.js';
import { damage, fieldManagers, HOSTILE_TEXTS, objects } from '../support/arbitrary-reviews.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { ownerReference, pod, replicaSet, startCluster, startService, waitFor } from '../support/index.js';
import { headOf, reviewClient, reviewOf } from '../support/review-client.js';
import { serviceKubeconfig } from '../support/service-account.js';
import { gone, once as onceThere } from '../support/outcomes.js';

const MIB = 1024 * 1024;
const SEEDED = { seed: 1, numRuns: 400 };
const PATHS = ['/mutate', '/validate', '/exclusive', '/connect', '/delete-right'];
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/u;

t.setTimeout(600_000);
const cluster = await startCluster(t);
const proxy = await startFaultProxy(t, cluster, { kubeconfig: await serviceKubeconfig(cluster) });
// The heap that Node allows itself under the chart's limit of 512 MiB.
const env = { NODE_OPTIONS: '--max-old-space-size=256' };
const service = await startService(t, cluster, { kubeconfig: proxy.kubeconfig, env });
const { post, open } = await reviewClient(t, cluster, service);

const ns = await cluster.namespace({ mode: 'enforce' });
const web = await ns.create(replicaSet('web', { replicas: 0 }));
const victim = await ns.create(pod('web', { annotations: { secret: 'hunter2' }, labels: { [LABELS.scratch]: 'run' } }));
const vanished = { apiVersion: 'batch/v1', kind: 'Job', name: 'vanished', uid: randomUUID() };
const cases = objects([ownerReference(web), ownerReference(victim, {}), vanished]);
const review = (object, more) => reviewOf(ns.name, object, more);

// These take the whole of `slowMs`, so they begin now and are judged last.
const slow = { 'never ends its headers': await open(), 'drips its body': await open() };
slow['never ends its headers'].write('POST /mutate HTTP/1.1\r\n');
slow['drips its body'].write(headOf('/mutate', 10_000));
const drip = setInterval(() => slow['drips its body'].write(' '), 200).unref();
slow['never shakes hands'] = connect(service.port, LOOPBACK)
  .on('error', () => undefined)
  .resume();

await t.test(
  'every patch applies, touches only top-level metadata, and leaves nothing for a second pass',
  async (t) => {
    let patches = 0;
    const holds = fc.asyncProperty(
      cases,
      fc.boolean(),
      fieldManagers,
      async ({ object, old }, isUpdate, fieldManager) => {
        const more = { old: isUpdate ? old : undefined, options: { fieldManager } };
        const { response, patch = [] } = await post('/mutate', review(object, more));
        equal(response.allowed, true);
        for (const { path } of patch) match(path, /^\/metadata\/(labels|annotations|finalizers|ownerReferences)(\/|$)/);
        const patched = jsonPatch.applyPatch(object, patch, true, false).newDocument;
        for (const field of ['labels', 'annotations']) {
          const others = (map) => Object.entries(map ?? {}).filter(([key]) => !key.startsWith('kube-tether.io/'));
          deepStrictEqual(others(patched.metadata[field]), others(object.metadata[field]));
        }
        equal((await post('/mutate', review(patched, more))).patch, undefined);
        if (patch.length > 0) patches++;
      },
    );
    await fc.assert(holds, SEEDED);
    t.ok(patches > SEEDED.numRuns / 3, `${patches} of the objects were patched`);
  },
);

await t.test('a review with any one part replaced by junk gets an answer, and any patch in it applies', async (t) => {
  const holds = fc.asyncProperty(
    cases,
    fc.boolean(),
    damage,
    fc.constantFrom(...PATHS),
    async (each, isUpdate, junk, path) => {
      const sent = junk.apply(review(each.object, { old: isUpdate ? each.old : undefined }));
      const { status, response, patch } = await post(path, sent);
      ok(status === 200 || status === 400, `it answered ${status}`);
      if (path === '/mutate' && response) equal(response.allowed, true);
      if (patch) jsonPatch.applyPatch(sent.request.object, patch, true, false);
    },
  );
  await t.resolves(fc.assert(holds, SEEDED));
});

await t.test('an object that we cannot understand is allowed untouched', async (t) => {
  const odd = {
    'no object': review(null, { kind: 'Pod' }),
    'no metadata': review({ kind: 'Pod' }),
    'labels that are a list': review({ kind: 'Pod', metadata: { labels: ['a'] } }),
    'a number for an annotation': review({ kind: 'Job', metadata: { annotations: { [KEYS.ttl]: 5 } } }),
    'containers that are no list': review({ kind: 'Pod', metadata: {}, spec: { containers: 1 } }),
    'a kind of the same name in another group': review(web, { resource: { group: 'other', resource: 'replicasets' } }),
    'an update with no old object': review(replicaSet('web'), { operation: 'UPDATE' }),
  };
  for (const [words, sent] of Object.entries(odd)) {
    const answers = await Promise.all(['/mutate', '/validate'].map((path) => post(path, sent)));
    t.match(answers, Array(2).fill({ response: { uid: sent.request.uid, allowed: true } }), words);
    if (!words.startsWith('containers')) t.equal(answers[0].patch, undefined);
  }
});

await t.test('a body that is no review is refused in one line', async (t) => {
  const valid = review(pod('a'));
  const bodies = [
    '',
    '{',
    'null',
    '[]',
    '"text"',
    {},
    { ...valid, request: null },
    { ...valid, apiVersion: 'v1beta1' },
  ];
  for (const body of bodies)
    t.match(await post('/mutate', body), { status: 400, body: /^\{"message":"the body is not / });
  t.match(await post('/mutate', valid, { 'content-type': 'application/yaml' }), { status: 415 });
  t.match(await post('/elsewhere', valid), { status: 404 });
});

await t.test('text stays text in URLs, selectors, answers and the log', async (t) => {
  proxy.requests.length = 0;
  for (const text of HOSTILE_TEXTS) {
    const named = (metadata) => review({ ...pod('a'), metadata }, { userInfo: { username: text }, dryRun: true });
    const sent = [
      named({ name: text, ownerReferences: [{ ...vanished, name: text }] }),
      named({
        name: 'a',
        annotations: { [KEYS.owner]: `job/${text}`, [KEYS.ttl]: text, [`kube-tether.io/${text}`]: text },
      }),
      named({ name: 'a', labels: { [LABELS.exclusive]: text } }),
      review(pod('a'), { namespace: text }),
      review(null, { kind: 'Pod', operation: 'CONNECT', name: text }),
    ];
    for (const { response } of await Promise.all(PATHS.flatMap((path) => sent.map((each) => post(path, each))))) {
      for (const said of [response.status?.message ?? '', ...(response.warnings ?? [])])
        doesNotMatch(said, UNPRINTABLE);
    }
  }
  // The leader reads the kubelet of the scratch pod at times of its own.
  const isOfKubelet = ({ resource, name }) => resource === 'nodes' && name === cluster.node.name;
  const reads = proxy.requests.filter((each) => each.method === 'GET' && !each.watch && !isOfKubelet(each));
  const shapes = reads.map(
    ({ resource, subresource = '', query }) => `${resource}/${subresource}?${Object.keys(query)}`,
  );
  t.same(new Set(shapes), new Set(['jobs/?', 'namespaces/?', 'leases/?', 'pods/?labelSelector,limit']));
  t.same(
    new Set(reads.map(({ query }) => query.labelSelector)),
    new Set([undefined, ...['..', '__proto__'].map((key) => `${LABELS.exclusive} in (${key})`)]),
  );
  await waitFor('the last denial to be logged', () => service.logs.some(({ user }) => user === HOSTILE_TEXTS.at(-1)));
  t.same(
    service.logs.filter((line) => 'unparsed' in line || line.level === 'error'),
    [],
  );
});

await t.test('a forged review gets nothing deleted or failed, and learns nothing of an object', async (t) => {
  const past = '2020-01-01T00:00:00Z';
  const annotations = {
    [KEYS.ttl]: past,
    [KEYS.owner]: 'pod/web',
    [MARKS.pendingDeadline]: past,
    [MARKS.lastUsed]: past,
  };
  const forged = [victim, web].flatMap((real) => {
    const doomed = { ...real, metadata: { ...real.metadata, annotations, ownerReferences: [vanished] } };
    const dying = { ...real, metadata: { ...real.metadata, deletionTimestamp: past } };
    const by = { userInfo: { username: 'admin', groups: ['system:masters'] }, name: 'web' };
    return [doomed, dying].flatMap((object) =>
      ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'].map((operation) => review(object, { ...by, operation, old: real })),
    );
  });
  proxy.requests.length = 0;
  const answers = await Promise.all(PATHS.flatMap((path) => forged.map((each) => post(path, each))));
  t.notMatch(JSON.stringify(answers), 'hunter2');

  await ns.create(pod('control', { annotations: { [KEYS.ttl]: '1s' } }));
  await gone(ns, 'Pod', 'control');
  const { data } = await onceThere(ns, 'ConfigMap', HISTORY_MAP, (each) => each.data);
  t.same(data.entries.match(/(?<="object":")[^"]+/g), ['pod/control'], 'the history has the control alone');
  const writes = proxy.requests.filter(({ namespace, method }) => namespace === ns.name && /PATCH|DELETE/.test(method));
  const others = writes.filter(({ name }) => name !== 'control' && name !== HISTORY_MAP);
  const marks = others.flatMap(({ body }) => Object.keys(JSON.parse(body).metadata.annotations));
  const ofUse = [MARKS.lastUsed, MARKS.lastSession, MARKS.life, MARKS.detachedSince];
  t.same(
    marks.filter((mark) => !ofUse.includes(mark)),
    [],
  );
  t.ok((await ns.get('Pod', 'web')).metadata.annotations[MARKS.lastUsed] > past, 'it only postponed the end');
});

await t.test('one review costs the API server a bounded number of reads, and the log a bounded line', async (t) => {
  proxy.requests.length = 0;
  const ownerReferences = Array.from({ length: 300 }, (_, at) => ({ ...vanished, name: `job-${at}`, uid: `${at}` }));
  t.match(await post('/validate', review(pod('a', { ownerReferences }))), { status: 200 });
  t.ok(proxy.requests.length < 40, `${proxy.requests.length} requests`);

  const huge = 'x'.repeat(MIB);
  await post('/validate', review(pod(huge, { ownerReferences: [vanished] }), { userInfo: { username: huge } }));
  const line = await waitFor('the denial to be logged', () => service.logs.find(({ user }) => user?.startsWith('xxx')));
  t.ok(JSON.stringify(line).length < 10_000);
});

const padded = (bytes) => pod('a', { annotations: { padding: 'x'.repeat(bytes) } });
const holding = (json, object = pod('a')) =>
  JSON.stringify(review({ ...object, extra: 0 })).replace('"extra":0', `"extra":${json}`);

await t.test('the most that an API server sends is judged, and what is past a limit is refused', async (t) => {
  const largest = review(padded(3 * MIB), { old: padded(3 * MIB) });
  t.match(await post('/validate', largest), { response: { allowed: true } }, 'two objects of 3 MiB');
  const nested = (depth) => holding('['.repeat(depth) + ']'.repeat(depth));
  t.match(await post('/mutate', nested(10_000)), { status: 200, patch: [{}] }, 'nested 10,000 deep');
  t.match(
    await post('/mutate', holding(JSON.stringify('\\"['.repeat(20_000)))),
    { status: 200 },
    'brackets in a string',
  );
  t.match(await post('/mutate', nested(LIMITS.depth)), { status: 413, body: /nested more than/ });
  t.match(await post('/mutate', holding(`[${'{},'.repeat(LIMITS.values / 2)}0]`)), { status: 413, body: /holds more/ });

  const socket = await open();
  socket.write(headOf('/mutate', LIMITS.bodyBytes + 1));
  await once(socket, 'data');
  t.match(socket.received, /^HTTP\/1.1 413/, 'a body that is too large is refused unread');
  socket.destroy();
});

await t.test('large bodies share a budget, which small ones do not need and a lost caller gives back', async (t) => {
  const callers = await Promise.all(Array.from({ length: LIMITS.largeBodiesBytes / LIMITS.bodyBytes + 1 }, open));
  for (const socket of callers) socket.write(headOf('/mutate', LIMITS.bodyBytes));
  const refused = await waitFor('one caller to be refused', () => callers.find(({ received }) => received));
  t.match(refused.received, /^HTTP\/1.1 429/);
  t.match(await post('/mutate', review(pod('a'))), { status: 200 });
  for (const socket of callers) socket.destroy();

  // Queued behind a review that waits for a read, a request's end would never be noticed.
  const first = JSON.stringify(review(pod('a', { ownerReferences: [{ ...vanished, name: 'pipelined' }] })));
  const held = proxy.on({ name: 'pipelined' }, () => undefined);
  for (let round = 1; round <= callers.length; round++) {
    const socket = await open();
    socket.write(headOf('/validate', first.length) + first + headOf('/mutate', LIMITS.bodyBytes));
    await waitFor('the first review to be under way', () => held.hits.length === round);
    socket.destroy();
  }
  await t.resolves(
    waitFor('the budget to be free', async () => (await post('/mutate', review(padded(MIB)))).status === 200),
  );
});

await t.test('a flood of the costliest bodies stays within the memory that the chart gives', async (t) => {
  const many = (count, item) => Array.from({ length: count }, (_, at) => item(`"${at.toString(36)}_"`));
  const most = LIMITS.values - 1000;
  const costliest = [`{${many(most, (key) => `${key}:0`)}}`, `[${many(most / 2, (key) => `{${key}:0}`)}]`];
  // Each waits for a read that is never answered, and so is kept in memory for as long as a review can be.
  const held = proxy.on({ name: 'flood' }, () => undefined);
  const waiting = pod('a', { ownerReferences: [{ ...vanished, name: 'flood' }] });
  for (const body of costliest.map((json) => holding(json, waiting))) {
    const flood = await Promise.all(Array.from({ length: 4 }, open));
    for (const socket of flood) socket.write(headOf('/validate', body.length) + body);
    await waitFor('every caller to have its answer', () => flood.every((each) => each.received || each.destroyed));
    for (const socket of flood) socket.destroy();
  }
  t.ok(held.hits.length >= costliest.length, 'one of each was judged');
  const peakMib = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${service.pid}/status`, 'utf8'))[1] / 1024;
  t.ok(peakMib < 512, `the peak was ${Math.round(peakMib)} MiB`);
});

await t.test('a caller that asks again the moment it has its answer is never refused', async (t) => {
  const statuses = new Set();
  for (let round = 0; round < 1000; round++) statuses.add((await post('/mutate', review(pod('a')))).status);
  t.same([...statuses], [200]);
});

await t.test('a slow caller is cut off', async (t) => {
  for (const [words, socket] of Object.entries(slow)) {
    await t.resolves(
      waitFor('the connection to be closed', () => socket.destroyed, { timeout: 3 * LIMITS.slowMs }),
      words,
    );
  }
  clearInterval(drip);
});

await t.test('a connection past the limit is closed at once, and those that are open still work', async (t) => {
  const kept = await open();
  const crowd = [];
  t.teardown(() => crowd.forEach((socket) => socket.destroy()));
  while (crowd.length < LIMITS.connections) {
    crowd.push(
      connect(service.port, LOOPBACK)
        .on('error', () => undefined)
        .resume(),
    );
    await once(crowd.at(-1), 'connect');
  }
  await waitFor('the last to be turned away', () => crowd.at(-1).destroyed);
  t.notOk(crowd[0].destroyed, 'before the first has timed out');
  kept.write(`${headOf('/mutate', 2)}{}`);
  await once(kept, 'data');
  t.match(kept.received, /^HTTP\/1.1 400/);
});

t.equal(service.stderr, '', 'the service never crashed');
