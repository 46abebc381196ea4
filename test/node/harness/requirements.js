import { existsSync } from 'node:fs';
import { kubernetesVersion } from '#dist/sandbox/binaries.js';
import { findOnPath } from '#dist/sandbox/cache.js';
import { UserError } from '#dist/src/base/errors.js';
import { clientProgram, fetchSharedPrograms, installProgram } from '../../support/clients.js';
import { IMAGE_NODE, nodePrefix } from '../../support/node-versions.js';
import { run } from '../../support/programs.js';

const DEBIAN_PACKAGES = {
  containerd: 'containerd',
  ctr: 'containerd',
  runc: 'runc',
  buildah: 'buildah',
  'docker-registry': 'docker-registry',
  zsh: 'zsh',
  fish: 'fish',
  busybox: 'busybox-static',
  ip: 'iproute2',
  iptables: 'iptables',
  unshare: 'util-linux',
  mount: 'mount',
  script: 'bsdutils',
  'prometheus-alertmanager': 'prometheus-alertmanager',
};

export const cniBridge = () => findOnPath('bridge', { PATH: '/usr/lib/cni:/usr/libexec/cni:/opt/cni/bin' });

/** Names everything that is lacking, in one message. */
export async function checkMachine() {
  if (process.platform !== 'linux') throw new UserError('a real kubelet needs Linux');

  const absent = Object.keys(DEBIAN_PACKAGES).filter((program) => !findOnPath(program, process.env));
  const packages = new Set(absent.map((program) => DEBIAN_PACKAGES[program]));
  if (!cniBridge()) packages.add('containernetworking-plugins');
  if (!existsSync('/usr/share/bash-completion/bash_completion')) packages.add('bash-completion');
  if (!absent.includes('busybox') && (await isDynamic(findOnPath('busybox', process.env)))) {
    packages.add('busybox-static');
  }

  const remedies = [];
  if (process.getuid() !== 0) remedies.push('run it as root');
  if (packages.size > 0) remedies.push(`install these Debian packages, or their like: ${[...packages].join(' ')}`);
  if (remedies.length > 0) throw new UserError(`this runs a real kubelet: ${remedies.join(', and ')}`);
}

/** Fills the cache, since nothing can be fetched from inside the namespaces. */
export async function fetchPrograms() {
  await fetchSharedPrograms();
  for (const name of ['oc', 'krew', 'syft']) await clientProgram(name);
  await nodePrefix(IMAGE_NODE);
  await kubeletProgram();
}

export async function kubeletProgram() {
  const { env } = process;
  const version = kubernetesVersion(env);
  return (
    findOnPath('kubelet', { PATH: env.TETHER_K8S_BIN }) ??
    installProgram(`kubelet-${version}`, {
      program: 'kubelet',
      spec: `kubernetes-node=${version}`,
      place: 'in TETHER_K8S_BIN',
    })
  );
}

// The image holds no libraries.
async function isDynamic(program) {
  return (await run('ldd', [program])).stdout.includes('=>');
}
