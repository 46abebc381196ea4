// These change mounts and networks, and are for use inside the namespaces only.
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { mustRun } from '../../support/programs.js';

export const BRIDGE = 'pods';
export const POD_RANGE = '10.88.0.0/16';
export const NODE_ADDRESS = '10.88.0.1';
export const API_SERVICE_ADDRESS = '10.96.0.1';

// The kubelet insists on these values, which are the whole machine's. It is shown files that hold them instead.
const KERNEL_SETTINGS = {
  'kernel/keys/root_maxbytes': 25_000_000,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
};

// Paths that the kubelet, containerd, buildah and the network plug-ins write to, whatever their settings.
const PRIVATE_FOLDERS = ['/run', '/var/log', '/var/lib/kubelet', '/var/lib/cni', '/var/lib/containers'];

/** The folder that sealed.js made for this file. Throws outside the namespaces. */
export function sealedDir() {
  const dir = process.env.TETHER_SEALED_DIR;
  if (!dir) throw new Error('this test needs namespaces of its own: run it with `npm run test:node -- FILE`');
  return dir;
}

export async function shieldHost(dir) {
  for (const [setting, value] of Object.entries(KERNEL_SETTINGS)) {
    const standIn = join(dir, basename(setting));
    writeFileSync(standIn, `${value}\n`);
    await mustRun('mount', ['--bind', standIn, join('/proc/sys', setting)]);
  }
  for (const folder of PRIVATE_FOLDERS) {
    mkdirSync(folder, { recursive: true });
    await mustRun('mount', ['--types', 'tmpfs', 'tmpfs', folder]);
  }
}

/** Loopback and the pods' bridge. There is no route out. */
export async function raiseNetwork() {
  await mustRun('ip', ['link', 'set', 'lo', 'up']);
  await mustRun('ip', ['link', 'add', BRIDGE, 'up', 'type', 'bridge']);
  await mustRun('ip', ['address', 'add', `${NODE_ADDRESS}/16`, 'dev', BRIDGE]);
}

/** The one rule of kube-proxy's that pods need. */
export async function routeApiService(port) {
  const match = ['--destination', API_SERVICE_ADDRESS, '--protocol', 'tcp', '--dport', '443'];
  const redirect = ['--jump', 'REDIRECT', '--to-ports', port];
  await mustRun('iptables', ['--table', 'nat', '--append', 'PREROUTING', ...match, ...redirect]);
}
