// What OpenShift's controllers make: a ReplicationController for each rollout, and a deployer pod for that.
import { ownerReference, pod, replicationController } from './builders.js';

export const PHASE = 'openshift.io/deployment.phase';
/** No scheduler takes such a pod up, so it stays live until a test ends it. */
export const PARKED = { schedulerName: 'nobody' };

export const end = (ns, name) => ns.patch('Pod', name, { status: { phase: 'Succeeded' } }, { subresource: 'status' });
export const setPhase = (ns, name, phase, options) =>
  ns.patch('ReplicationController', name, { metadata: { annotations: { [PHASE]: phase } } }, options);

export function rollout(ns, config, version, phase = 'New', options = {}) {
  const { name } = config.metadata;
  const annotations = { 'openshift.io/deployment-config.name': name, [PHASE]: phase, ...options.annotations };
  const podLabels = { deploymentconfig: name };
  return ns.create(
    replicationController(`${name}-${version}`, { replicas: 0, owner: config, podLabels, ...options, annotations }),
  );
}

export function deployer(controller, { suffix = 'deploy', ...options } = {}) {
  const { name, annotations } = controller.metadata;
  return pod(`${name}-${suffix}`, {
    labels: { 'openshift.io/deployer-pod-for.name': name },
    annotations: {
      'openshift.io/deployment.name': name,
      'openshift.io/deployment-config.name': annotations['openshift.io/deployment-config.name'],
    },
    ownerReferences: [ownerReference(controller, {})],
    podSpec: PARKED,
    ...options,
  });
}

/** Its deployer makes it, with no owner. */
export function hook(controller, type = 'hook-pre') {
  const labels = {
    'openshift.io/deployer-pod-for.name': controller.metadata.name,
    'openshift.io/deployer-pod.type': type,
  };
  return deployer(controller, { suffix: type, labels, ownerReferences: undefined });
}
