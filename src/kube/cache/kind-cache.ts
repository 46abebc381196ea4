import { messageOf } from '../../base/errors.js';
import { nameOf, shorten } from '../../base/text.js';
import { type Kind, KINDS, pluralOf } from '../../model/kinds.js';
import { resourceWithNeeds } from '../../model/needs.js';
import type { ObjectIndex } from '../../model/object-index.js';
import type { KubeObject } from '../../model/objects.js';
import { type Profile, withProfile } from '../../model/profiles.js';
import type { RawObject } from '../../model/raw.js';
import { trim } from '../../model/trim.js';
import { metrics } from '../../telemetry/metrics.js';
import { ApiError, hasCode } from '../api/api-error.js';
import type { Selection } from '../api/client.js';
import type { Runtime } from '../api/runtime.js';
import { listWatch, watchHealth } from './list-watch.js';
import { share } from './share.js';

/** After this many failures in a row, the service starts without the kind. */
const PATIENCE = 5;

export interface KindCacheOptions {
  readonly kind: Kind;
  readonly selection?: Selection;
  readonly index: ObjectIndex;
  readonly profiles: readonly Profile[] | undefined;
  readonly keeps: (raw: RawObject) => boolean;
  /** The API server does not serve the kind, or not at this version. */
  readonly missing?: () => void;
  /** `after` is undefined when the object was deleted, or is no longer kept. */
  readonly changed: (before: KubeObject | undefined, after: KubeObject | undefined) => void;
}

/** Keeps one kind's objects in the index, from one watch on the whole cluster. */
export class KindCache {
  readonly #runtime: Runtime;
  readonly #options: KindCacheOptions;
  /** Namespaces in which an object was passed over, and which need a list of their own if they opt in. */
  readonly #incomplete = new Set<string>();
  /** For each backfill under way, the UIDs of which the watch has had news since it began. */
  readonly #backfills = new Set<Set<string>>();
  /** During a list: the UIDs that we hold, and that it has not shown yet. */
  #unlisted: Set<string> | undefined;
  #failure: { readonly message: string; readonly count: number } | undefined;
  readonly #stopper = new AbortController();
  readonly state = {
    lists: 0,
    /** Until then, a miss in the index says nothing at all. */
    hasListed: false,
    /** Nothing has broken its watch since that last opened. It may still lag. */
    isCurrent: false,
    /** The last answer was that there is no such kind. */
    isUnserved: false,
  };

  constructor(runtime: Runtime, options: KindCacheOptions) {
    this.#runtime = { ...runtime, signal: AbortSignal.any([runtime.signal, this.#stopper.signal]) };
    this.#options = options;
  }

  /** Why the kind is not being watched, once that is more than a passing fault. */
  get problem(): string | undefined {
    return this.#failure && this.#failure.count >= PATIENCE ? this.#failure.message : undefined;
  }

  /** Resolves after the first whole list, or once the kind has a `problem`, unless nothing can work without it. */
  start(): Promise<void> {
    const { client, log, signal } = this.#runtime;
    const { kind, selection = {} } = this.#options;
    const health = watchHealth(KINDS[kind], log);
    return new Promise((synced) => {
      const sink = {
        watching: () => {
          this.#failure = undefined;
          [this.state.isCurrent, this.state.isUnserved] = [true, false];
          health.watching();
        },
        failed: (error: unknown) => {
          [this.state.isCurrent, this.state.isUnserved] = [false, hasCode(error, 404)];
          // A 404 is an API group that is served without this kind, as on OpenShift with the capability turned off.
          if (this.state.isUnserved) {
            this.#options.missing?.();
            if (this.#options.missing) synced();
            return;
          }
          health.failed(error);
          // Without an answer it is the API server that fails, and not this kind.
          if (!(error instanceof ApiError) || [401, 429].includes(error.code)) return;
          const count = error.code === 403 ? PATIENCE : (this.#failure?.count ?? 0) + 1;
          this.#failure = { message: shorten(error.message, 300), count };
          if (this.problem && kind !== 'Namespace') synced();
        },
        listing: () => {
          this.state.isCurrent = false;
          this.#unlisted = new Set(this.#uids());
          this.state.lists++;
        },
        listed: () => {
          for (const uid of this.#unlisted ?? []) this.#drop(uid);
          this.#unlisted = undefined;
          this.state.hasListed = true;
          synced();
        },
        put: (raw: RawObject) => this.#put(this.#noted(raw)),
        remove: (raw: RawObject) => this.#drop(this.#noted(raw).metadata?.uid),
      };
      void listWatch(client, resourceWithNeeds(kind), selection, sink, signal);
    });
  }

  /** Fetches what was passed over in a namespace. Rejects if it has to be tried again. */
  async backfill(namespace: string): Promise<void> {
    if (!this.#incomplete.has(namespace)) return;
    const { client, signal } = this.#runtime;
    const { kind, selection } = this.#options;
    const lists = this.#unlisted ? undefined : this.state.lists;
    const newer = new Set<string>();
    this.#incomplete.delete(namespace);
    this.#backfills.add(newer);
    try {
      for await (const { items } of client.pages(resourceWithNeeds(kind), { ...selection, namespace }, { signal })) {
        // A relist skips events, so `newer` would not know of a deletion and we would keep the object for good.
        if (lists !== this.state.lists) throw new Error(`${pluralOf(KINDS[kind])} are being listed anew`);
        for (const raw of items) if (!newer.has(raw.metadata?.uid ?? '')) this.#put(raw);
      }
    } catch (error) {
      this.#incomplete.add(namespace);
      throw error;
    } finally {
      this.#backfills.delete(newer);
    }
  }

  /** Lets go of a kept object that is no longer wanted. */
  passOver({ uid, namespace }: Pick<KubeObject, 'uid' | 'namespace'>): void {
    this.#incomplete.add(namespace);
    this.#drop(uid);
  }

  /** Gives a function that takes it back, if there was anything to forget. */
  forgetNamespace(namespace: string): (() => void) | undefined {
    return this.#incomplete.delete(namespace) ? () => this.#incomplete.add(namespace) : undefined;
  }

  stop(): void {
    this.#stopper.abort();
    for (const uid of this.#uids()) this.#drop(uid);
    metrics.watchUp.remove({ resource: pluralOf(KINDS[this.#options.kind]) });
  }

  *#uids(): Generator<string> {
    const { index, kind } = this.#options;
    for (const object of index.all()) if (object.kind === kind) yield object.uid;
  }

  #noted(raw: RawObject): RawObject {
    const uid = raw.metadata?.uid ?? '';
    this.#unlisted?.delete(uid);
    for (const newer of this.#backfills) newer.add(uid);
    return raw;
  }

  #put(raw: RawObject): void {
    if (this.#runtime.signal.aborted) return;
    const { kind, index, keeps, changed } = this.#options;
    const { uid = '', namespace = '', name = '', resourceVersion } = raw.metadata ?? {};
    const namesake = index.find(kind, namespace, name);
    if (namesake && namesake.uid !== uid) this.#drop(namesake.uid);
    if (!keeps(raw)) return this.passOver({ uid, namespace });

    const before = index.get(uid);
    // A list may be of a restored etcd, where a version can mean something else, and our last write is undone.
    if (before && before.resourceVersion === resourceVersion && !this.#unlisted) return;
    const after = this.#trim(raw);
    if (!after) return this.#drop(uid);
    index.put(after);
    if (!before) metrics.cachedObjects.inc({ resource: pluralOf(KINDS[kind]) });
    changed(before, after);
  }

  /** An object that makes no sense is left out, so that nothing is done to it and the watch goes on. */
  #trim(raw: RawObject): KubeObject | undefined {
    const { kind, profiles } = this.#options;
    try {
      return withProfile(share(trim(kind, raw)), profiles);
    } catch (error) {
      const { namespace, name = '' } = raw.metadata ?? {};
      this.#runtime.log.warn({ namespace, object: nameOf({ kind, name }), error: messageOf(error) }, 'cannot be read');
      return undefined;
    }
  }

  #drop(uid: string | undefined): void {
    const { kind, index, changed } = this.#options;
    const before = index.get(uid ?? '');
    if (!before) return;
    index.remove(before);
    metrics.cachedObjects.dec({ resource: pluralOf(KINDS[kind]) });
    changed(before, undefined);
  }
}
