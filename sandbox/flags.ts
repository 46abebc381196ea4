import { join } from 'node:path';
import type { CredentialFiles } from './credentials.js';
import { LOOPBACK } from './ports.js';

const SERVICE_RANGE = '10.96.0.0/16';

export function etcdFlags(dataDir: string, clientPort: number, peerPort: number): string[] {
  const [client, peer] = [`http://${LOOPBACK}:${clientPort}`, `http://${LOOPBACK}:${peerPort}`];
  return [
    `--data-dir=${dataDir}`,
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    '--unsafe-no-fsync',
    // A lone member still waits out an election before it serves.
    '--heartbeat-interval=20',
    '--election-timeout=100',
  ];
}

export function apiServerFlags(files: CredentialFiles, port: number, etcdPort: number): string[] {
  return [
    `--etcd-servers=http://${LOOPBACK}:${etcdPort}`,
    `--bind-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    // The `kubernetes` Service may not point at loopback, so it gets no endpoints.
    `--advertise-address=${LOOPBACK}`,
    '--endpoint-reconciler-type=none',
    `--service-cluster-ip-range=${SERVICE_RANGE}`,
    `--tls-cert-file=${files.cert}`,
    `--tls-private-key-file=${files.key}`,
    `--token-auth-file=${files.tokens}`,
    `--service-account-key-file=${files.cert}`,
    `--service-account-signing-key-file=${files.key}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    '--authorization-mode=RBAC',
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
  ];
}

export function controllerManagerFlags(files: CredentialFiles, dir: string, kubeconfig: string): string[] {
  return [
    ...componentFlags(kubeconfig),
    '--use-service-account-credentials',
    `--service-account-private-key-file=${files.key}`,
    `--root-ca-file=${files.cert}`,
    // It would create the default, under /usr.
    `--flex-volume-plugin-dir=${join(dir, 'volume-plugins')}`,
  ];
}

export function schedulerFlags(kubeconfig: string): string[] {
  // Its rate decides how soon pods start, and has no bearing on how they are deleted.
  return [...componentFlags(kubeconfig), '--kube-api-qps=1000', '--kube-api-burst=1000'];
}

function componentFlags(kubeconfig: string): string[] {
  return [`--kubeconfig=${kubeconfig}`, '--leader-elect=false', '--secure-port=0'];
}
