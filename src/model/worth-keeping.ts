import { isCustomParent, isNamedKind, isOtherKind, isWorkloadKind, type Kind, KINDS, roleOf } from './kinds.js';
import { HISTORY_MAP, isOurKey } from './names.js';
import type { KubeObject, Strings } from './objects.js';
import { spells } from './owner-name.js';
import { isApplied, type Provenance } from './provenance.js';
import type { RawMetadata } from './raw.js';
import { type Installation, modeOf, ownText } from './scope.js';

export interface KeptMetadata {
  readonly namespace?: string;
  readonly name?: string;
  readonly labels?: Strings;
  readonly annotations?: Strings;
  readonly finalizers?: readonly string[];
  /** Only once it is trimmed. */
  readonly provenance?: Provenance;
}

/** A cluster may have far more of these than of pods, and hardly anything hangs below them. */
export function isPlentiful(kind: Kind | undefined): boolean {
  return kind === 'Secret' || kind === 'ConfigMap';
}

/**
 * Which objects of a kind the cache keeps in a namespace, besides those that bear our stamps. `marked` are those that
 * carry a key of ours, are awaited as an owner or can show a deploy.
 */
export function cachePolicyFor(
  kind: Kind,
  namespace: KubeObject | undefined,
  installation: Installation,
): 'none' | 'marked' | 'all' {
  if (modeOf(namespace, installation.namespace) === 'off' || roleOf(kind) === 'dropped') return 'none';
  if (!isNamedKind(kind)) return isOtherKind(kind) ? 'marked' : 'all';
  return !isPlentiful(kind) || restsOnAll(kind, namespace, installation) ? 'all' : 'marked';
}

/** A `default-ttl` that names the kind ends them. */
function restsOnAll(kind: Kind, namespace: KubeObject | undefined, { flags }: Installation): boolean {
  const defaults = ownText(namespace, 'default-ttl') ?? flags['default-ttl'];
  return defaults?.split(/[^\w.]+/).some((word) => spells(word, KINDS[kind])) ?? false;
}

export function carriesOurKeys({ labels = {}, annotations = {} }: KeptMetadata): boolean {
  return Object.keys(labels).some(isOurKey) || Object.keys(annotations).some(isOurKey);
}

/** A change to its spec or data is a deploy. */
export function showsDeploys(kind: Kind, metadata: KeptMetadata): boolean {
  if (isWorkloadKind(kind) || isCustomParent(kind)) return true;
  const counts = kind === 'ConfigMap' || kind === 'Service' || kind === 'Ingress' || isNamedKind(kind);
  // Helm adds one at each upgrade, even one that changes nothing.
  const isHelmRecord = metadata.name?.startsWith('sh.helm.release.');
  return (
    counts &&
    kind !== 'Namespace' &&
    !isHelmRecord &&
    metadata.name !== HISTORY_MAP &&
    (metadata.provenance?.isApplied ?? isApplied(metadata as RawMetadata))
  );
}
