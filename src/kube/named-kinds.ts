import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '../base/duration.js';
import { UserError } from '../base/errors.js';
import { backoffMs } from '../base/retry.js';
import { quote } from '../base/text.js';
import type { Bulletin } from '../model/bulletin.js';
import { type Entry, fullName, LIST_FLAGS, type Resolution, resolveEntry } from '../model/kind-lists.js';
import { idOf, type Kind, KINDS, type NamedResource, nameKinds } from '../model/kinds.js';
import { NAME } from '../model/names.js';
import { hasOurFinalizer } from '../model/objects.js';
import { spells } from '../model/owner-name.js';
import { discover } from './api/discovery.js';
import type { Runtime } from './api/runtime.js';
import { leaderOn, type Lease } from './lease.js';
import { SharedReads } from './queue/shared-reads.js';
import { WorkQueue } from './queue/work-queue.js';
import type { ClusterCache } from './cache/cluster-cache.js';

/** Discovery cannot be watched, so it is read again and again while an entry has no kind. */
const LOOK_AGAIN_MS = { first: SECOND / 2, most: 15 * SECOND };

/** An entry of the two lists that has no kind, so that no object of it is seen. */
export interface Undiscovered {
  readonly word: string;
  readonly why: string;
  /** There was none when the cluster was last asked. */
  readonly isAbsent?: boolean;
}

/** Keeps the named kinds, and their watches, in line with the two lists and with what the cluster serves. */
export class NamedKinds {
  readonly #runtime: Runtime;
  readonly #cache: ClusterCache;
  readonly #entries: readonly Entry[];
  readonly #changed: () => void;
  readonly #queue: WorkQueue;
  readonly #discoveries = new SharedReads(async () => {
    await this.#discover();
    void this.#watch();
  });
  readonly #resolutions = new Map<Entry, Resolution>();
  /** What earlier leaders held with our finalizer, by `fullName`, and is no parent any more. */
  readonly #dropped = new Map<string, NamedResource>();
  #named = new Map<Kind, NamedResource>();
  readonly #watched = new Map<Kind, NamedResource>();
  #looks = 0;
  #releasesEndAt = Infinity;

  constructor(runtime: Runtime, cache: ClusterCache, entries: readonly Entry[], changed: () => void) {
    this.#runtime = runtime;
    this.#cache = cache;
    this.#entries = entries;
    this.#changed = changed;
    this.#queue = new WorkQueue({ ...runtime, name: 'kinds', concurrency: 1, handle: () => this.#look() });
  }

  /** Before the cache starts. An entry that the last leader ran with stops no start, whatever has become of its kind. */
  async resolve(): Promise<void> {
    const { client } = this.#runtime;
    const lease = await client.get<Lease>(KINDS.Lease, { namespace: this.#cache.installation.namespace, name: NAME });
    this.#inherit(lease);
    await this.#discover();
    for (const [{ word, role }, resolution] of this.#resolutions) {
      if (resolution.is !== 'refused' || leaderOn(lease).bulletin.entries?.includes(`${role}:${word}`)) continue;
      throw new UserError(`${LIST_FLAGS[role]}: ${quote(word)} cannot be named: ${resolution.why}.`);
    }
  }

  /** After the cache has started. Resolves once each kind has been listed, or has shown that it cannot be. */
  async start(): Promise<void> {
    await this.#watch();
    if (this.#isUnsettled()) this.#queue.add('', 'look', LOOK_AGAIN_MS.first);
  }

  /** While another replica leads: it may hold kinds that we have never heard of, or have finished releasing some. */
  follow(lease: Lease | undefined): void {
    this.#releasesEndAt = Infinity;
    const before = [...this.#dropped.keys()];
    this.#inherit(lease);
    if (!isDeepStrictEqual(before, [...this.#dropped.keys()])) this.#queue.add('', 'look');
  }

  /** An older replica may go on stamping a dropped kind until `at`, when our registration has taken hold. */
  lead(at: number): void {
    this.#releasesEndAt = at;
    if (this.#dropped.size > 0) this.#queue.add('', 'look');
  }

  undiscovered(): Undiscovered[] {
    return [...this.#resolutions].flatMap(([{ word }, each]) => ('why' in each ? { word, ...each } : []));
  }

  /** Resolves once the cluster has been asked again, and the watch of whatever it now serves has been started. */
  rediscover(): Promise<void> {
    return this.#discoveries.read('', []);
  }

  /** The part of the bulletin that tells of kinds. */
  report(): Pick<Bulletin, 'entries' | 'kinds' | 'unserved' | 'unwatched'> {
    const problems = (...sorts: Resolution['is'][]): Record<string, string> =>
      Object.fromEntries(
        [...this.#resolutions].flatMap(([{ word }, each]) =>
          'why' in each && sorts.includes(each.is) ? [[word, each.why]] : [],
        ),
      );
    const unwatched = { ...this.#cache.unwatched(), ...problems('refused', 'unknown') };
    // A kind that is still named for lifetimes is published under both roles, until its finalizers are off.
    const kinds = [...this.#dropped.values(), ...[...this.#named.values()].filter(({ role }) => role !== 'dropped')];
    const entries = this.#entries.map(({ role, word }) => `${role}:${word}`);
    return entries.length + kinds.length > 0
      ? { entries, kinds, unserved: problems('unserved'), unwatched }
      : { unwatched };
  }

  #inherit(lease: Lease | undefined): void {
    this.#dropped.clear();
    for (const resource of leaderOn(lease).bulletin.kinds ?? []) {
      const isParentStill = this.#entries.some(({ word, role }) => role === 'parent' && spells(word, resource));
      if (resource.role !== 'lifetime' && !isParentStill)
        this.#dropped.set(fullName(resource), { ...resource, role: 'dropped' });
    }
  }

  async #look(): Promise<number | undefined> {
    for (const [name, resource] of this.#dropped) if (this.#isReleased(resource)) this.#dropped.delete(name);
    await this.rediscover();
    if (this.#isUnsettled()) return backoffMs(++this.#looks, LOOK_AGAIN_MS.first, LOOK_AGAIN_MS.most);
    this.#looks = 0;
    return undefined;
  }

  #isUnsettled(): boolean {
    return this.#dropped.size > 0 || [...this.#resolutions.values()].some((each) => 'why' in each);
  }

  #isReleased({ group, kind }: NamedResource): boolean {
    const id = idOf(group, kind);
    if (this.#runtime.client.clock.now() < this.#releasesEndAt || !this.#cache.follows(id)) return false;
    return ![...this.#cache.index.all()].some((object) => object.kind === id && hasOurFinalizer(object));
  }

  async #discover(): Promise<void> {
    const { client, log, signal } = this.#runtime;
    const isNeeded = this.#entries.length + this.#dropped.size > 0;
    const discovery = isNeeded ? await discover(client, { signal }) : { resources: [], silentGroups: [] };
    for (const [name, dropped] of this.#dropped) {
      const now = resolveEntry({ word: name, role: 'parent' }, discovery);
      if (now.is === 'served') this.#dropped.set(name, { ...now.resource, role: dropped.role });
      else if (now.is !== 'unknown') this.#dropped.delete(name);
    }
    for (const entry of this.#entries) {
      const [before, now] = [this.#resolutions.get(entry), resolveEntry(entry, discovery)];
      if (isDeepStrictEqual(before, now) || (now.is === 'unknown' && before?.is === 'served')) continue;
      this.#resolutions.set(entry, now);
      if ('why' in now) log.warn({ kind: entry.word, error: now.why }, 'a named kind is not served');
      else log.info({ kind: entry.word, role: entry.role }, 'a named kind is served');
    }

    // Where a kind has two roles, the later one wins.
    const served = [...this.#resolutions.values()].flatMap((each) => (each.is === 'served' ? each.resource : []));
    const all = [
      ...this.#dropped.values(),
      ...served.filter(({ role }) => role === 'lifetime'),
      ...served.filter(({ role }) => role === 'parent'),
    ];
    const named = new Map(all.map((resource) => [idOf(resource.group, resource.kind), resource]));
    const isNews = !isDeepStrictEqual(named, this.#named);
    for (const [kind, watched] of this.#watched) {
      if (isDeepStrictEqual(watched, named.get(kind))) continue;
      this.#cache.unwatch(kind);
      this.#watched.delete(kind);
    }
    this.#named = named;
    nameKinds([...named.values()]);
    if (isNews) this.#changed();
  }

  async #watch(): Promise<void> {
    const unwatched = [...this.#named].filter(([kind]) => kind !== 'Namespace' && !this.#watched.has(kind));
    const watches = unwatched.map(([kind, resource]) => {
      this.#watched.set(kind, resource);
      return this.#cache.watchNamed(kind, () => this.#queue.add('', 'look'));
    });
    await Promise.all(watches);
  }
}
