import { nameOf } from '../../../base/text.js';
import type { Context, Reconciler } from '../../../engine/context.js';
import { ObjectQueue } from '../../../engine/per-object.js';
import { editVersion } from '../../../kube/edit-metadata.js';
import { isNamedKind } from '../../../model/kinds.js';
import { changes, type MetadataEdit } from '../../../model/metadata-edit.js';
import { LABELS } from '../../../model/names.js';
import { isParent, isPod, isTerminating, type KubeObject } from '../../../model/objects.js';
import type { Scope } from '../../../model/scope.js';
import { isPlentiful } from '../../../model/worth-keeping.js';
import { about } from '../../../telemetry/logger.js';
import { bindTo, describeCycle, DISOWNED, ownerEdit, ownerToRead } from '../reference.js';
import { OwnerSightings } from './sightings.js';

/** Finishes what admission had to leave: above all, the reference to an owner that did not exist yet. */
export class OwnerBinding implements Reconciler {
  readonly #context: Context;
  readonly #sightings: OwnerSightings;
  readonly #workloads: ObjectQueue;
  readonly #others: ObjectQueue;

  constructor(context: Context) {
    this.#context = context;
    this.#sightings = new OwnerSightings(context);
    const handle = (scope: Scope): Promise<undefined> => this.#bind(scope);
    // One at a time, so that two bindings cannot each pass the check for a cycle and make one together.
    this.#workloads = new ObjectQueue(context, { name: 'owners', concurrency: 1 }, handle);
    this.#others = new ObjectQueue(context, { name: 'owners-of-other-kinds', concurrency: 8 }, handle);
  }

  changed(before: KubeObject | undefined, after: KubeObject | undefined): void {
    this.#sightings.changed(before, after);
    const owner = after ?? before;
    if (!owner || (before && after && !isTerminating(after))) return;
    const { cache } = this.#context;
    for (const waiting of cache.index.awaiting(owner)) this.notice(cache.scopeOf(waiting));
  }

  notice(scope: Scope): void {
    if (!this.#hasWork(scope)) return;
    const [object, owner] = [scope.object, this.#cachedOwner(scope)];
    if (owner) this.#sightings.expect(object, owner);
    (canOwn(object) ? this.#workloads : this.#others).put(object);
  }

  #cachedOwner(scope: Scope): KubeObject | undefined {
    const name = ownerToRead(scope);
    return name && this.#context.cache.index.find(name.kind, scope.object.namespace, name.name);
  }

  #hasWork(scope: Scope): boolean {
    const { object } = scope;
    if (object.labels?.[LABELS.awaitsOwner] === undefined || isTerminating(object)) return false;
    const owner = this.#cachedOwner(scope);
    // The cache may have passed over an owner that came before anything awaited it.
    const mayBeUncached = !owner && isPlentiful(ownerToRead(scope)?.kind);
    return mayBeUncached || changes(object, this.#editFor(scope, owner));
  }

  /** A successor that lives is preferred to an owner that has come and gone: that keeps the object. */
  #editFor(scope: Scope, owner: KubeObject | undefined): MetadataEdit {
    const sighting = ownerToRead(scope) && (!owner || isTerminating(owner)) && this.#sightings.of(scope.object);
    if (!sighting || !sighting.fate) return ownerEdit(scope, owner);
    return sighting.fate === 'orphan' ? DISOWNED : bindTo(sighting.owner);
  }

  async #bind(cached: Scope): Promise<undefined> {
    const { cache, live, events, log } = this.#context;
    const { object } = cached;
    if (!this.#hasWork(cached)) return;

    // Read live: a reference to an owner that went before this object came would have it collected at once.
    const scope = await live.scopeOf(object, cache.installation);
    const name = ownerToRead(scope);
    const cycle = name && canOwn(object) && (await live.cycleThrough(object, name));
    if (cycle) {
      events.record(object, 'Warning', 'InvalidSetting', describeCycle(object, cycle));
      return;
    }
    const edit = this.#editFor(scope, name && (await live.object(name.kind, object.namespace, name.name)));
    if (!changes(object, edit)) return;
    await editVersion(this.#context, object, edit);
    log.info(about(object), name && edit.addOwners?.length ? `bound to ${nameOf(name)}` : 'no longer bound');
  }
}

function canOwn(object: KubeObject): boolean {
  return isPod(object) || isParent(object) || isNamedKind(object.kind);
}
