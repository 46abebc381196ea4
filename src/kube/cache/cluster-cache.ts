import { CREATE_LIFETIME_MS } from '../../model/admission.js';
import {
  isNamedKind,
  type Kind,
  KINDS,
  namedKinds,
  OTHER_KINDS,
  pluralOf,
  roleOf,
  WORKLOAD_KINDS,
} from '../../model/kinds.js';
import { canNeed } from '../../model/needs.js';
import { ObjectIndex } from '../../model/object-index.js';
import { isPod, type KubeObject, type ObjectName } from '../../model/objects.js';
import { claimGroupOf } from '../../model/pod-roles.js';
import type { RawObject } from '../../model/raw.js';
import { bearsOurStamps, type Installation, type Mode, modeOf, type Scope, scopeOf } from '../../model/scope.js';
import { cachePolicyFor, carriesOurKeys, type KeptMetadata, showsDeploys } from '../../model/worth-keeping.js';
import type { Selection } from '../api/client.js';
import type { Runtime } from '../api/runtime.js';
import { Backfills } from './backfills.js';
import { KindCache, type KindCacheOptions } from './kind-cache.js';
import { watchObject } from './watch-object.js';

const OPTIONAL_KIND = 'DeploymentConfig';

export type ChangeListener = KindCacheOptions['changed'];

/**
 * What we remember of the cluster: namespaces, nodes, the pods, parents and named kinds of managed namespaces, and
 * elsewhere only what still bears our stamps. It may lag by any amount, and each kind lags on its own.
 */
export class ClusterCache {
  readonly index = new ObjectIndex();
  readonly installation: Installation;
  readonly #runtime: Runtime;
  readonly #kinds = new Map<Kind, KindCache>();
  readonly #listeners = new Set<ChangeListener>();
  readonly #backfills: Backfills;
  readonly #goneClaimants = new Set<string>();
  #knowsOptionalKind = false;

  constructor(runtime: Runtime, installation: Installation) {
    this.#runtime = runtime;
    this.installation = installation;
    this.#backfills = new Backfills(runtime, this.#kinds, (name) => this.namespace(name) && this.modeOf(name));
  }

  /** Resolves once every kind that all clusters serve, but for pods, has been listed or has shown that it cannot be. */
  async start(): Promise<void> {
    // First, because their modes decide what else is kept.
    await this.#watch('Namespace', { metadataOnly: true });
    const { group, version } = KINDS[OPTIONAL_KIND];
    // An aggregated API and a custom resource both get an APIService.
    watchObject(this.#runtime, KINDS.APIService, { name: `${version}.${group}` }, (api) =>
      this.#serveOptionalKind(!!api),
    );
    await Promise.all([
      this.#watch('Node'),
      ...WORKLOAD_KINDS.filter((kind) => kind !== OPTIONAL_KIND && kind !== 'Pod').map((kind) => this.#watch(kind)),
      // All of them, since no selector finds an annotation. Only those that have a key of ours are kept.
      ...OTHER_KINDS.filter((kind) => !isNamedKind(kind)).map((kind) => this.#watch(kind, { metadataOnly: true })),
    ]);
  }

  /** After `start`, and resolves like it. Pods are most of a cluster, and admission can do without them. */
  startPods(): Promise<void> {
    return this.#watch('Pod');
  }

  /** Watches a named kind afresh, as `KINDS` has it now. Resolves like `start`. */
  watchNamed(kind: Kind, missing: () => void): Promise<void> {
    this.unwatch(kind);
    return this.#watch(kind, { metadataOnly: !canNeed(kind) }, missing);
  }

  unwatch(kind: Kind): void {
    const kindCache = this.#kinds.get(kind);
    this.#kinds.delete(kind);
    kindCache?.stop();
  }

  subscribe(listener: ChangeListener, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  serves(kind: Kind): boolean {
    return this.#kinds.has(kind);
  }

  hasListed(kind: Kind): boolean {
    return this.#kinds.get(kind)?.state.hasListed ?? false;
  }

  /** It has been listed, and its watch is not known to be failing. */
  follows(kind: Kind): boolean {
    return this.hasListed(kind) && !this.#kinds.get(kind)?.problem;
  }

  /** Why objects of this kind may be missing or out of date by more than a watch's lag, as a clause. */
  gapIn(kind: Kind): string | undefined {
    const kindCache = this.#kinds.get(kind);
    const isAbsent = kind === OPTIONAL_KIND && this.#knowsOptionalKind && (kindCache?.state.isUnserved ?? true);
    if (isAbsent || kindCache?.state.isCurrent) return undefined;
    const plural = pluralOf(KINDS[kind]);
    if (kind === OPTIONAL_KIND && !kindCache) return `it is not known whether the cluster serves ${plural}`;
    return kindCache?.problem ? `${plural} cannot be watched: ${kindCache.problem}` : `${plural} have yet to be listed`;
  }

  /** The kinds that we watch inside a namespace. */
  namespacedKinds(): Kind[] {
    const served = [...this.#kinds].flatMap(([kind, { state }]) =>
      state.isUnserved && kind === OPTIONAL_KIND ? [] : kind,
    );
    return served.filter((kind) => kind !== 'Namespace' && kind !== 'Node' && roleOf(kind) !== 'dropped');
  }

  /** Whether an object with this metadata belongs in the cache. */
  keeps(kind: Kind, metadata: KeptMetadata): boolean {
    const { namespace, name = '' } = metadata;
    if (!namespace || bearsOurStamps(metadata)) return true;
    const policy = cachePolicyFor(kind, this.namespace(namespace), this.installation);
    if (policy !== 'marked') return policy === 'all';
    return (
      carriesOurKeys(metadata) ||
      showsDeploys(kind, metadata) ||
      this.index.awaiting({ kind, namespace, name }).size > 0
    );
  }

  /** The namespace has opted in, and not all that it holds has been read yet. */
  isFetching(namespace: string): boolean {
    return this.#backfills.has(namespace);
  }

  /** While this stays the same, the watch of this kind has skipped no change. */
  listsOf(kind: Kind): number {
    return this.#kinds.get(kind)?.state.lists ?? 0;
  }

  /** The resources that cannot be watched, each with the API server's answer. */
  unwatched(): Record<string, string> {
    const problems = [...this.#kinds].flatMap(([kind, { problem }]) =>
      problem ? [[pluralOf(KINDS[kind]), problem]] : [],
    );
    return Object.fromEntries(problems) as Record<string, string>;
  }

  namespace(name: string): KubeObject | undefined {
    return this.index.find('Namespace', '', name);
  }

  /** 'gone' is only this cache's opinion, to be confirmed by a live read. It has none on a kind that it has not listed. */
  find({ kind, namespace, name }: ObjectName): KubeObject | 'gone' | undefined {
    return this.index.find(kind, namespace, name) ?? (this.hasListed(kind) ? 'gone' : undefined);
  }

  modeOf(namespace: string): Mode {
    return modeOf(this.namespace(namespace), this.installation.namespace);
  }

  scopeOf<T extends KubeObject>(object: T, namespace = this.namespace(object.namespace)): Scope<T> {
    return scopeOf(object, this.index, namespace, this.installation);
  }

  /** Whether a pod that takes a claim is known to have existed. Remembered for as long as that can matter. */
  hasSeenClaimant(uid: string): boolean {
    return this.index.get(uid) !== undefined || this.#goneClaimants.has(uid);
  }

  #watch(kind: Kind, selection?: Selection, missing?: () => void): Promise<void> {
    const keeps = ({ metadata = {} }: RawObject): boolean => this.keeps(kind, metadata);
    const changed: ChangeListener = (before, after) => this.#changed(before, after);
    const [index, { profiles }] = [this.index, this.installation];
    const kindCache = new KindCache(this.#runtime, { kind, selection, index, profiles, keeps, missing, changed });
    this.#kinds.set(kind, kindCache);
    return kindCache.start();
  }

  #serveOptionalKind(served: boolean): void {
    this.#knowsOptionalKind = true;
    if (!served) this.unwatch(OPTIONAL_KIND);
    else if (!this.serves(OPTIONAL_KIND)) void this.#watch(OPTIONAL_KIND);
  }

  #changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const object = after ?? before;
    if (object?.kind === 'Namespace') this.#namespaceChanged(object.name, before, after);
    if (!after && before && isPod(before) && claimGroupOf(before)) {
      this.#goneClaimants.add(before.uid);
      setTimeout(() => this.#goneClaimants.delete(before.uid), CREATE_LIFETIME_MS).unref();
    }
    for (const listener of this.#listeners) listener(before, after);
  }

  #namespaceChanged(name: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    const policiesOf = (namespace: KubeObject | undefined): string =>
      [...WORKLOAD_KINDS, ...namedKinds()].map((kind) => cachePolicyFor(kind, namespace, this.installation)).join();
    if (after && policiesOf(before) === policiesOf(after)) return;
    if (!after || this.modeOf(name) !== 'off') this.#backfills.add(name);
    for (const object of this.index.inNamespace(name)) {
      if (!this.keeps(object.kind, object)) this.#kinds.get(object.kind)?.passOver(object);
    }
  }
}
