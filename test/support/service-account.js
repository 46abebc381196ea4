import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NAME } from '#dist/src/model/names.js';
import { committedManifest, objectsIn } from './manifests.js';
import { installPolicy, POLICY, untilPolicyIsInForce } from './own-policy.js';
import { waitFor } from './wait-for.js';

const READER = `${NAME}-reader`;
const KINDS = ['Namespace', 'ServiceAccount', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'];

/**
 * Gives the service's own namespace the chart's service account, rights and policy, and resolves to the path of a kubeconfig
 * (JSON) with its token. It may be called any number of times. `manifest` is for another release's rights.
 */
export async function serviceKubeconfig(cluster, namespace = NAME, manifest = committedManifest('kube-tether.yaml')) {
  const objects = objectsIn(manifest);
  await installPolicy(cluster, namespace, objects);
  for (const object of objects) {
    if (!KINDS.includes(object.kind) || object.metadata.name === READER) continue;
    await cluster.create(movedTo(namespace, object)).catch((error) => {
      if (error.code !== 409) throw error;
    });
  }
  const user = `system:serviceaccount:${namespace}:${NAME}`;
  for (const right of [{ resource: 'nodes' }, { group: 'coordination.k8s.io', resource: 'leases', namespace }]) {
    const spec = { user, resourceAttributes: { verb: 'list', ...right } };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec };
    await waitFor("the service's rights", async () => (await cluster.create(review)).status.allowed);
  }

  if (objects.some(({ kind }) => kind === POLICY)) await untilPolicyIsInForce(cluster, namespace);
  return kubeconfigOfAccount(cluster, namespace, NAME);
}

/** The path of a kubeconfig (JSON) with a token of this service account. */
export async function kubeconfigOfAccount(cluster, namespace, name) {
  const { status } = await cluster.client.call(
    'POST',
    `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`,
    {
      spec: { expirationSeconds: 86_400 },
    },
  );
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  config.users[0].user = { token: status.token };
  const path = join(cluster.dir, `service-${randomUUID()}.kubeconfig`);
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}

// The cluster-wide names change too, and so stay free for a real installation in the same cluster.
function movedTo(namespace, object) {
  const { kind, metadata, roleRef, subjects = [] } = object;
  const renamed = (name) => name.replace(NAME, `test-${namespace}`);
  if (kind === 'Namespace') object.metadata = { name: namespace };
  else if (metadata.namespace) metadata.namespace = namespace;
  else metadata.name = renamed(metadata.name);
  if (roleRef?.kind === 'ClusterRole') roleRef.name = renamed(roleRef.name);
  for (const subject of subjects) subject.namespace = namespace;
  return object;
}

/** Lets everybody read what the chart lets them, of a service in its default namespace. */
export async function grantReaders(cluster) {
  const objects = objectsIn(committedManifest('kube-tether.yaml')).filter(({ metadata }) => metadata.name === READER);
  for (const object of objects) await cluster.create(object);
}
