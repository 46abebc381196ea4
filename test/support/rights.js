import { waitFor } from './wait-for.js';

/** Binds one of the cluster's own roles, such as `view` or `edit`, in a namespace, and resolves once it is in force. */
export async function bindRole(cluster, user, role, namespace) {
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role };
  const [metadata, subjects] = [{ name: user, namespace }, [{ kind: 'User', name: user }]];
  await cluster.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata,
    roleRef,
    subjects,
  });
  await untilAllowed(cluster, user, { namespace, verb: 'list', resource: 'pods' });
}

/** Gives a user these RBAC rules, in one namespace or everywhere, and resolves once the first is in force. */
export async function grant(cluster, user, rules, namespace) {
  const [apiVersion, kind] = ['rbac.authorization.k8s.io/v1', namespace ? 'Role' : 'ClusterRole'];
  const metadata = { name: user, namespace };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name: user };
  await cluster.create({ apiVersion, kind, metadata, rules: rules.map((rule) => ({ apiGroups: ['*'], ...rule })) });
  await cluster.create({
    apiVersion,
    kind: `${kind}Binding`,
    metadata,
    roleRef,
    subjects: [{ kind: 'User', name: user }],
  });

  const [{ verbs, resources, resourceNames }] = rules;
  await untilAllowed(cluster, user, { namespace, verb: verbs[0], resource: resources[0], name: resourceNames?.[0] });
}

async function untilAllowed(cluster, user, resourceAttributes) {
  const review = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { user, resourceAttributes },
  };
  await waitFor(`the rights of ${user}`, async () => (await cluster.create(review)).status.allowed);
}
