import { isDeepStrictEqual } from 'node:util';
import { SECOND } from '../../base/duration.js';
import type { Context, Reconciler, Replanning } from '../../engine/context.js';
import type { Guard } from '../../engine/guards.js';
import { MarkKeeper } from '../../engine/mark-keeper.js';
import { ObjectMemory, ObjectQueue } from '../../engine/per-object.js';
import { SharedReads } from '../../kube/queue/shared-reads.js';
import { deployOn, sessionOn, withoutForgedSession, withSession } from '../../lifetimes/evidence-marks.js';
import type { Deploy } from '../../model/evidence.js';
import { WORKLOAD_KINDS } from '../../model/kinds.js';
import { changes } from '../../model/metadata-edit.js';
import { FOREIGN_ANNOTATIONS, MARKS } from '../../model/names.js';
import type { ObjectIndex } from '../../model/object-index.js';
import { controllerOf, isPod, isTerminating, type KubeObject, namespaceOf } from '../../model/objects.js';
import type { Plan } from '../../model/plan.js';
import { isManaged, type Scope } from '../../model/scope.js';
import { signedMark } from '../../model/signed-marks.js';
import {
  deployAtFirstSight,
  deployIn,
  deploySince,
  digestOf,
  hasIdleTtl,
  idlersOver,
  isMember,
  membersOf,
} from './deploys.js';

/** Follows the deploys of each object that has an `idle-ttl`, and keeps the last in its mark. */
export class DeployWatch implements Reconciler, Guard {
  readonly #context: Context;
  readonly #replan: Replanning['replan'];
  readonly #queue: ObjectQueue;
  readonly #marks: MarkKeeper;
  readonly #last: ObjectMemory<Deploy>;
  readonly #storedAt: ObjectMemory<number>;
  /** Those that are due together share the lists. */
  readonly #contents: SharedReads<never, ObjectIndex>;

  constructor(context: Context, { replan }: Replanning) {
    const { cache, live } = context;
    this.#context = context;
    this.#replan = replan;
    [this.#last, this.#storedAt] = [new ObjectMemory(context), new ObjectMemory(context)];
    this.#marks = new MarkKeeper(context);
    this.#queue = new ObjectQueue(context, { name: 'deploys', concurrency: 8 }, (scope) => this.#store(scope));
    this.#contents = new SharedReads((name) =>
      live.contentsOf(name, cache.namespacedKinds(), WORKLOAD_KINDS, isMember),
    );
  }

  deployOf(object: KubeObject): Deploy | undefined {
    const { cache, key, now, outages } = this.#context;
    if (!hasIdleTtl(object)) return undefined;
    const known = this.#last.get(object.uid);
    if (known) return known;
    const stored = deployOn(object, key);
    const deploy = stored
      ? deploySince(stored, object, cache.index, now(), outages)
      : withSession(deployAtFirstSight(object, cache.index, now()), sessionOn(object, key));
    this.#last.set(object.uid, deploy);
    return deploy;
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    const { cache, key, now } = this.#context;
    const known = after && this.#last.get(after.uid);
    if (known && hasIdleTtl(after)) this.#last.set(after.uid, withSession(known, sessionOn(after, key)));
    else if (known) this.#last.delete(after.uid);

    const object = after ?? before;
    if (!object || !isMember(object)) return;
    const deploy = after && deployIn(before, after, now());
    if (!deploy && isDeepStrictEqual(placeOf(before), placeOf(after))) return;
    for (const idler of new Set([before, after].flatMap((each) => (each ? idlersOver(each, cache.index) : [])))) {
      const current = cache.index.get(idler.uid);
      if (current && deploy && this.#count(current, deploy) && current !== after) this.#replan(current);
      this.#queue.put(idler);
    }
  }

  notice({ object }: Scope): void {
    if (this.#last.has(object.uid) || object.annotations?.[MARKS.lastDeploy] !== undefined) this.#queue.put(object);
  }

  /** A watch may lag. A deploy that the lists show reaches the planner, which is asked again before the write. */
  async confirm({ object }: Scope, { id }: Plan): Promise<undefined> {
    const { cache, now } = this.#context;
    if (id !== 'idle-ttl') return;
    // The delete's precondition covers the object itself.
    const isAlone = object.kind !== 'Namespace' && cache.index.releaseOf(object).size === 0;
    if (isAlone && membersOf(object, cache.index).length <= 1) return;
    for (const member of membersOf(object, await this.#contents.read(namespaceOf(object), []))) {
      const deploy = deployIn(cache.index.get(member.uid), member, now());
      if (deploy && this.#count(object, deploy)) this.#replan(object);
    }
  }

  /** Gives whether that moves its clock. */
  #count(object: KubeObject, deploy: Deploy): boolean {
    const known = this.deployOf(object);
    if (!known || deploy.at < known.at) return false;
    this.#last.set(object.uid, deploy);
    return deploy.at > known.at;
  }

  async #store(scope: Scope): Promise<number | undefined> {
    const { cache, key, now } = this.#context;
    const { object } = scope;
    // A Deployment copies the mark to its ReplicaSets.
    if (!isManaged(scope) || isTerminating(object) || controllerOf(object)) return undefined;
    const deploy = this.deployOf(object);
    // The deploys of one second share a write.
    const wait = (this.#storedAt.get(object.uid) ?? 0) + SECOND - now();
    if (wait > 0) return wait;
    const stored = deploy && { at: deploy.at, what: deploy.what, digest: digestOf(object, cache.index) };
    const annotations = {
      [MARKS.lastDeploy]: stored && signedMark(object, MARKS.lastDeploy, stored, key),
      ...withoutForgedSession(object, key),
    };
    if (changes(object, { annotations })) this.#storedAt.set(object.uid, now());
    return this.#marks.keep(object, annotations);
  }
}

/** What decides whose digest it is in, and what it adds to that. */
function placeOf(object: KubeObject | undefined): unknown {
  if (!object || isPod(object)) return undefined;
  const { provenance, ownerReferences, annotations } = object;
  return [provenance?.content, ownerReferences, annotations?.[FOREIGN_ANNOTATIONS.helmRelease]];
}
