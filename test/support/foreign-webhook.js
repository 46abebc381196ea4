import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { selfSignedCertificate } from '#dist/sandbox/credentials.js';
import { LOOPBACK } from '#dist/sandbox/ports.js';
import { waitFor } from './wait-for.js';

const ANY_RULE = { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'] };

/**
 * Someone else's webhook, for the length of test `t`. Resolves once the API server calls it.
 * - `rules`: as in a registration, where `{ resources: ['pods'] }` is enough for CREATE in any group;
 * - `namespace`: one from `cluster.namespace`, or a name; without it, every namespace;
 * - `handler(request)`: holds the request for as long as it takes; a string refuses with that message, and an array is
 *   a JSON patch;
 * - `mutates`: `before` or `after` ours; without it, it validates.
 */
export async function foreignWebhook(t, cluster, { rules, namespace, handler, mutates }) {
  // Mutating webhooks are called in the order of their configurations' names.
  const name = `${mutates === 'after' ? 'later' : 'foreign'}-${randomBytes(4).toString('hex')}`;
  const configuration = `${mutates ? 'Mutating' : 'Validating'}WebhookConfiguration`;
  const requests = [];
  let probes = 0;

  async function verdictOn(path, request) {
    if (path.startsWith('/probe')) return void probes++;
    requests.push(request);
    return handler?.(request);
  }

  async function answer(incoming, outgoing) {
    const { apiVersion, kind, request } = await json(incoming);
    const message = await verdictOn(incoming.url, request).catch((error) => void t.error(error));
    const verdict =
      typeof message === 'string' ? { allowed: false, status: { code: 403, message } } : { allowed: true };
    if (Array.isArray(message))
      Object.assign(verdict, { patchType: 'JSONPatch', patch: btoa(JSON.stringify(message)) });
    outgoing.setHeader('content-type', 'application/json');
    outgoing.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...verdict } }));
  }

  const certificate = await selfSignedCertificate([LOOPBACK]);
  // The API server does not repeat a review whose connection we close under it, be that a used or an unused one.
  const noTimeouts = { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 };
  const server = createServer({ ...certificate, ...noTimeouts }, (incoming, outgoing) => {
    answer(incoming, outgoing).catch(() => outgoing.destroy());
  });
  await once(server.listen(0, LOOPBACK), 'listening');

  const webhook = (path, fields) => ({
    name: `${path}.foreign.example`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    clientConfig: {
      url: `https://${LOOPBACK}:${server.address().port}/${path}`,
      caBundle: Buffer.from(certificate.cert).toString('base64'),
    },
    ...fields,
  });

  // The API server loads a registration whole, so a call to its second webhook shows that the first is in force.
  async function isCalled() {
    const before = probes;
    const metadata = { name, labels: { probe: name } };
    await cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata }, { dryRun: 'All' });
    return probes > before;
  }

  async function unregister() {
    try {
      await cluster.remove(configuration, name);
      await waitFor(`${name} to be called no more`, async () => !(await isCalled()));
    } finally {
      server.close().closeAllConnections();
    }
  }
  let removal;
  const remove = () => (removal ??= unregister());
  t.teardown(remove);

  await cluster.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: configuration,
    metadata: { name },
    webhooks: [
      webhook('review', {
        rules: rules.map((rule) => ({ ...ANY_RULE, ...rule })),
        namespaceSelector: namespace && { matchLabels: { 'kubernetes.io/metadata.name': namespace.name ?? namespace } },
      }),
      webhook('probe', {
        rules: [{ ...ANY_RULE, resources: ['configmaps'] }],
        objectSelector: { matchLabels: { probe: name } },
      }),
    ],
  });
  await waitFor(`${name} to be called`, isCalled);

  return { name, requests, remove };
}
