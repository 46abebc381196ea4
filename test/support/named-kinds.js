import { NAME } from '#dist/src/model/names.js';
import { CHART } from './manifests.js';
import { POLICY_VALUES } from './own-policy.js';
import { serviceKubeconfig } from './service-account.js';
import { waitFor } from './wait-for.js';

/** Serves a custom resource with no schema. Gives a builder for it, which is `(name, metadata, spec)`. */
export async function defineKind(cluster, kind, group, { scope = 'Namespaced', shortNames } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await cluster.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural, shortNames },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const isServed = () =>
    cluster.client.call('GET', `/apis/${group}/v1`).then(
      ({ resources }) => resources.some(({ name }) => name === plural),
      () => false,
    );
  await waitFor(`${plural}.${group} to be served`, isServed);
  return (name, metadata, spec = {}) => ({ apiVersion: `${group}/v1`, kind, metadata: { name, ...metadata }, spec });
}

/**
 * Installs or upgrades the chart, whose pods a simulated node only pretends to run. Gives the options with which
 * `startService` has that release's rights, policy, profiles and lists of kinds.
 */
export async function releaseWith(cluster, values) {
  const args = ['upgrade', '--install', NAME, CHART, '-n', NAME, '--create-namespace', '--values=-'];
  const { code, stderr } = await cluster.helm(args, {
    input: {
      image: { repository: 'localhost/none' },
      replicas: 1,
      terminationGracePeriodSeconds: 1,
      ...values,
      policy: { ...POLICY_VALUES, ...values.policy },
    },
  });
  if (code !== 0) throw new Error(stderr);
  const { spec } = await cluster.get('Deployment', NAME, { namespace: NAME });
  const wanted = ['\\w+-kinds', 'settle', 'profiles', ...Object.keys(values.settings ?? {})];
  const flags = spec.template.spec.containers[0].args.filter((arg) => RegExp(`^--(${wanted.join('|')})=`).test(arg));
  const manifest = values.policy?.enabled === false ? '' : undefined;
  return { args: flags, kubeconfig: await serviceKubeconfig(cluster, NAME, manifest) };
}

/** Whether the service's account has this right in the whole cluster. */
export async function serviceMay(cluster, verb, resource, group) {
  const spec = { user: `system:serviceaccount:${NAME}:${NAME}`, resourceAttributes: { verb, resource, group } };
  return (await cluster.create({ apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec })).status
    .allowed;
}

export const secret = (name, metadata, stringData = { key: 'value' }) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, ...metadata },
  stringData,
});

export const claim = (name, metadata) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name, ...metadata },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
