import { LOOPBACK } from '#dist/sandbox/ports.js';
import { KubeClient } from '#dist/src/kube/api/client.js';
import { NAME, POLICY_BINDINGS } from '#dist/src/model/names.js';
import { waitFor } from './wait-for.js';

export const POLICY = 'ValidatingAdmissionPolicy';
export const BINDING = `${POLICY}Binding`;
/** The one way in which the tests' policy differs from the default: their service runs outside the cluster. */
export const POLICY_VALUES = { hosts: [LOOPBACK] };

/** Installs the policy among these objects for the account in `namespace`, unless that has one. A cluster has one. */
export async function installPolicy(cluster, namespace, objects) {
  const account = `system:serviceaccount:${namespace}:${NAME}`;
  if ((await cluster.get(POLICY, NAME))?.spec.matchConditions[0].expression.includes(`'${account}'`)) return;
  await removePolicy(cluster);
  const values = { ownNamespace: `'${namespace}'`, hosts: JSON.stringify(POLICY_VALUES.hosts) };
  for (const object of objects.filter(({ kind }) => kind.startsWith(POLICY))) {
    const { matchConditions = [], variables = [], matchResources } = object.spec;
    for (const each of matchConditions) each.expression = each.expression.replace(/'system:.*'/, `'${account}'`);
    for (const each of variables) each.expression = values[each.name] ?? each.expression;
    const { matchLabels, matchExpressions = [] } = matchResources?.namespaceSelector ?? {};
    if (matchLabels) matchLabels['kubernetes.io/metadata.name'] = namespace;
    for (const term of matchExpressions) term.values = term.values.map((value) => (value === NAME ? namespace : value));
    await cluster.create(object).catch(unless(409));
  }
}

async function removePolicy(cluster) {
  for (const name of POLICY_BINDINGS) await cluster.remove(BINDING, name).catch(unless(404));
  await cluster.remove(POLICY, NAME).catch(unless(404));
}

/** The API server takes a policy up within about a second. */
export async function untilPolicyIsInForce({ kubeconfig }, namespace) {
  // By impersonation, so that an audit log does not take these for the service's own requests.
  const client = new KubeClient({ kubeconfig, as: `system:serviceaccount:${namespace}:${NAME}` });
  const refuses = (path) =>
    client.call('POST', `${path}?dryRun=All`, { metadata: { name: `probe-${Date.now()}` } }).then(
      () => false,
      (error) => error.message.includes(POLICY),
    );
  const paths = [
    `/api/v1/namespaces/${namespace}/secrets`,
    '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations',
  ];
  for (const path of paths) await waitFor('the policy to be in force', () => refuses(path), { interval: 50 });
  client.close();
}

const unless = (code) => (error) => {
  if (error.code !== code) throw error;
};
