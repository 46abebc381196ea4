import type { V1Namespace } from '@kubernetes/client-node';
import { formatAge, MINUTE } from '../base/duration.js';
import { nameOf, shorten } from '../base/text.js';
import { describeClash, profilesAwaiting } from '../features/profiles/labels.js';
import type { KubeObject } from '../model/objects.js';
import type { Wire } from '../model/raw.js';
import type { Sign, Snapshot } from './snapshot.js';
import type { Scope } from '../model/scope.js';
import type { Traces } from './findings.js';

const REMAINING = 'NamespaceContentRemaining';
const UNDISCOVERED = 'NamespaceDeletionDiscoveryFailure';

/** A terminating Namespace, with what its controller says holds it. */
export function terminatingNamespace(
  { object: namespace }: Scope,
  { now }: Snapshot,
  traces: Traces,
): Sign | undefined {
  const raw: Wire<V1Namespace> | undefined = traces.raw;
  if (!raw || namespace.deletedAt === undefined) return undefined;
  const said = new Map(
    raw.status?.conditions?.filter(({ status }) => status === 'True').map(({ type, message = '' }) => [type, message]),
  );
  const own = [...namespace.finalizers, ...(raw.spec?.finalizers ?? []).filter((name) => name !== 'kubernetes')];
  const age = now - namespace.deletedAt;
  // Pods in their grace period hold every namespace for a while.
  if (age < MINUTE && own.length === 0 && [...said.keys()].every((type) => type === REMAINING)) return undefined;

  const causes = [...said.values(), ...(own.length > 0 ? [`It has the finalizer ${own.join(', ')}`] : [])];
  const held = causes.map((cause) => shorten(cause, 400)).join('. ') || 'The namespace controller has given no cause';
  return { why: `deleted ${formatAge(age)} ago. ${held}`, command: commandFor(namespace, said) };
}

/** It shows what to mend. Taking a finalizer off would skip the clean-up that it stands for. */
function commandFor(namespace: KubeObject, said: ReadonlyMap<string, string>): string[] {
  if (said.has(UNDISCOVERED)) return ['kubectl', 'get', 'apiservices'];
  const resources = [...(said.get(REMAINING) ?? '').matchAll(/ ([a-z][a-z0-9.-]*?)\.? has \d+/g)].map(
    ([, name]) => name,
  );
  if (resources.length === 0) return ['kubectl', 'get', nameOf(namespace), '-o', 'yaml'];
  const columns = 'custom-columns=KIND:.kind,NAME:.metadata.name,FINALIZERS:.metadata.finalizers';
  return ['kubectl', 'get', '-n', namespace.name, resources.join(), '-o', columns];
}

/** Admission labels only a new Namespace, and none while we are down. */
export function unprofiled({ object }: Scope, { installation }: Snapshot): Sign | undefined {
  const matches = profilesAwaiting(object, installation);
  const [profile, other] = matches;
  if (!profile) return undefined;
  return {
    why: other ? describeClash(matches) : `its name matches the profile ${profile.name}, which only new ones are given`,
    command: ['tether', 'plan', '--profile', profile.name, ...(other ? ['-n', object.name] : [])],
  };
}
