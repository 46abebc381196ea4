import { SECOND } from '../../../base/duration.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import type { Guard, Hold } from '../../../engine/guards.js';
import { isRefusal, isStale, skipRefusal } from '../../../kube/api/api-error.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { WorkQueue } from '../../../kube/queue/work-queue.js';
import { endedBy } from '../../../model/freed.js';
import { OTHER_KINDS, type Kind, KINDS } from '../../../model/kinds.js';
import { changes } from '../../../model/metadata-edit.js';
import { MARKS } from '../../../model/names.js';
import { isTerminating, type KubeObject } from '../../../model/objects.js';
import type { Plan } from '../../../model/plan.js';
import { outdatedReference } from '../../../model/references.js';
import { modeOf, type Scope } from '../../../model/scope.js';
import { KEYS } from '../../../model/settings.js';
import { trim } from '../../../model/trim.js';
import { missedOwnerEdit } from '../reference.js';

/**
 * Follows an `owner` from before `enforce`, or from an outage: takes off the reference that it no longer names, and
 * labels the object for `OwnerBinding`. Pods and parents are in the cache; the other kinds take a list. As a guard it
 * keeps an old owner from taking along what has been taken from it.
 */
export class MissedOwnerEdits implements Reconciler, Guard {
  readonly #context: Context;
  readonly #lists: WorkQueue;
  readonly #cached: WorkQueue;
  /** The keys of `#lists` that have been neither gone through nor refused. */
  readonly #unlisted = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
    this.#lists = new WorkQueue({
      ...context,
      name: 'unbound-owners',
      concurrency: 4,
      handle: (key) => this.#list(key),
    });
    const handle = (uid: string): Promise<undefined> => this.#follow(context.cache.index.get(uid));
    this.#cached = new WorkQueue({ ...context, name: 'unbound-workloads', concurrency: 4, handle });
    // Nothing records how far the last leader got, or what opted in while there was none.
    if ([...context.cache.index.all()].some((each) => this.#isEnforced(each))) this.#listKinds('');
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (before && after && this.#isEnforced(after) && !this.#isEnforced(before)) this.#listKinds(after.name);
  }

  notice(object: KubeObject): void {
    if ((object.annotations?.[KEYS.owner] ?? object.annotations?.[MARKS.boundTo]) === undefined) return;
    if (changes(object, missedOwnerEdit(this.#context.cache.scopeOf(object)))) {
      this.#cached.add(object.namespace, object.uid);
    }
  }

  holds({ object }: Scope, plan: Plan): Hold | undefined {
    const { cache, now } = this.#context;
    if (plan.action !== 'delete' || object.kind === 'Namespace') return undefined;
    const unlisted = OTHER_KINDS.find((kind) =>
      ['', object.namespace].some((at) => this.#unlisted.has(`${at}/${kind}`)),
    );
    const isOutdated = (each: KubeObject): boolean =>
      each !== object && !isTerminating(each) && !!outdatedReference(each);
    if (!unlisted && !endedBy(object, plan, cache.index).some(isOutdated)) return undefined;
    const what = unlisted
      ? `the ${KINDS[unlisted].plural} whose owner has changed`
      : 'what has been given another owner';
    return { retryAt: now() + SECOND, unseen: `${what} may still refer to it` };
  }

  #isEnforced(object: KubeObject): boolean {
    return object.kind === 'Namespace' && modeOf(object, this.#context.cache.installation.namespace) === 'enforce';
  }

  /** '' is every namespace. Each kind is a key of its own, so that one that cannot be listed holds up no other. */
  #listKinds(namespace: string): void {
    for (const key of OTHER_KINDS.map((kind) => `${namespace}/${kind}`)) {
      this.#unlisted.add(key);
      this.#lists.add(namespace, key);
    }
  }

  async #list(key: string): Promise<undefined> {
    const [namespace, kind] = key.split('/') as [string, Kind];
    try {
      if (!namespace || this.#context.cache.modeOf(namespace) === 'enforce') await this.#followAll(namespace, kind);
      this.#unlisted.delete(key);
    } catch (error) {
      // Without the right to a kind, we have bound none of it either.
      if (isRefusal(error)) this.#unlisted.delete(key);
      throw error;
    }
  }

  async #followAll(namespace: string, kind: Kind): Promise<void> {
    const { client, signal } = this.#context;
    for await (const { items } of client.pages(KINDS[kind], { namespace, metadataOnly: true }, { signal })) {
      for (const raw of items) {
        // One that has changed since went through admission, which dealt with it.
        await this.#follow(trim(kind, raw)).catch((error: unknown) => {
          if (!isStale(error)) throw error;
        });
      }
    }
  }

  async #follow(object: KubeObject | undefined): Promise<undefined> {
    const edit = object && missedOwnerEdit(this.#context.cache.scopeOf(object));
    if (object && changes(object, edit)) await editVersion(this.#context, object, edit).catch(skipRefusal);
  }
}
