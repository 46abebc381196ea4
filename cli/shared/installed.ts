import { messageOf, UserError } from '../../src/base/errors.js';
import { isLeading, type Unread } from '../../src/inspect/health.js';
import type { Snapshot } from '../../src/inspect/snapshot.js';
import type { KubeClient } from '../../src/kube/api/client.js';
import { leaderOn, type Lease } from '../../src/kube/lease.js';
import type { Bulletin, Leader } from '../../src/model/bulletin.js';
import { KINDS, nameKinds } from '../../src/model/kinds.js';
import { NAME } from '../../src/model/names.js';
import type { Installation } from '../../src/model/scope.js';
import { CONFIGURATION_KINDS, type ConfigurationKind, ownNamespaceIn } from '../../webhooks/configurations.js';
import type { Configuration } from '../../webhooks/registration.js';

export type Registrations = Record<ConfigurationKind, Configuration | undefined>;

export async function readRegistrations(client: KubeClient): Promise<Registrations> {
  const read = async (kind: ConfigurationKind): Promise<unknown[]> => [
    kind,
    await client.get(KINDS[kind], { name: NAME }),
  ];
  return Object.fromEntries(await Promise.all(CONFIGURATION_KINDS.map(read))) as Registrations;
}

/** The service's own namespace. Under --url, only the namespaces that its webhooks leave out tell of it. */
export function registeredNamespace(registrations: Registrations | undefined): string | undefined {
  const webhook = Object.values(registrations ?? {}).flatMap((each) => each?.webhooks ?? [])[0];
  const leftOut = webhook?.namespaceSelector?.matchExpressions?.map(ownNamespaceIn).find(Boolean);
  return webhook?.clientConfig.service?.namespace ?? leftOut;
}

export interface Installed extends Installation {
  readonly registrations: Registrations | Unread;
  readonly leader: Leader | Unread;
  readonly bulletin?: Bulletin;
  readonly service: Snapshot['service'];
}

/** What can be learnt of the service, whose named kinds become this process's too. Never rejects: a user may well lack the right to look. */
export async function findService(client: KubeClient, ownNamespace?: string): Promise<Installed> {
  const registrations = await orUnread(readRegistrations(client));
  const namespace =
    ownNamespace ?? ('unread' in registrations ? undefined : registeredNamespace(registrations)) ?? NAME;
  const lease = await orUnread(client.get<Lease>(KINDS.Lease, { namespace, name: NAME }));
  if (lease && 'unread' in lease) return { namespace, flags: {}, registrations, leader: lease, service: 'unknown' };

  const leader = leaderOn(lease);
  nameKinds(leader.bulletin.kinds ?? []);
  const { flags, bulletin } = leader;
  const found = { namespace, flags, profiles: bulletin.profiles, bulletin, registrations };
  if (isLeading(leader, client.clock.now())) return { ...found, leader, service: 'running' };
  const isRegistered = !('unread' in registrations) && Object.values(registrations).some(Boolean);
  if (lease ?? isRegistered) return { ...found, leader, service: 'down' };
  if (ownNamespace || !('unread' in registrations)) return { ...found, leader, service: 'absent' };
  const unread = `there is no Lease in ${namespace}, and the registration that might name another namespace is not readable`;
  return { ...found, profiles: undefined, leader: { unread }, service: 'unknown' };
}

/** A process outside the cluster would otherwise take the registration, and the certificate, from a running service. */
export async function refuseTakeOver(client: KubeClient, ownNamespace: string): Promise<void> {
  const { registrations, namespace, service } = await findService(client);
  if (service !== 'running' || 'unread' in registrations) return;
  const inCluster = Object.values(registrations).some((each) => each?.webhooks?.[0]?.clientConfig.service);
  if (!inCluster && namespace === ownNamespace) return;
  throw new UserError(
    `${NAME} already runs in ${client.server}, from the namespace ${namespace}; uninstall it first, or use another cluster`,
  );
}

export function orUnread<T>(read: Promise<T>): Promise<T | Unread> {
  return read.catch((error: unknown) => ({ unread: messageOf(error) }));
}
