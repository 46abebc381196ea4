import { isDeepStrictEqual } from 'node:util';
import { reachable } from '../base/graph.js';
import { isNamedKind, type Kind } from '../model/kinds.js';
import { MARKS } from '../model/names.js';
import { isPattern, spellingsOf } from '../model/needs.js';
import type { ObjectIndex } from '../model/object-index.js';
import {
  controllerOf,
  isParent,
  isPod,
  isReadyForTeardown,
  isTerminating,
  type KubeObject,
  type Node,
} from '../model/objects.js';
import { MAX_DEPTH, ownText } from '../model/scope.js';
import { SETTING_KEYS } from '../model/settings.js';
import { isStatefulSet } from '../model/stateful-sets.js';

interface Change {
  readonly before: KubeObject | undefined;
  readonly after: KubeObject | undefined;
  /** The later of them. */
  readonly object: KubeObject;
}

/** The object; what is below it, if what they take from it has changed; what it made; and its Namespace, if it may keep that. */
export function affectedBy(before: Change['before'], after: Change['after'], index: ObjectIndex): KubeObject[] {
  const object = after ?? before;
  if (!object) return [];
  const change = { before, after, object };
  const [phase, earlier] = [after, before].map((each) => each && isPod(each) && each.phase);
  const made = phase === earlier ? [] : index.madeBy(object.uid);
  // A Job may fail with a pod that is past its deadline.
  const above = isPod(object) && object.reportedFor !== undefined && index.get(controllerOf(object)?.uid ?? '');
  const job = above && above.kind === 'Job' ? [above] : [];
  const affected = [...withDependents(change, index), ...job, ...keptBy(change, index), ...made];
  const namespace = isNamedKind('Namespace') && index.find('Namespace', '', object.namespace);
  return namespace && [before, after].some(bearsOnNamespace) ? [...affected, namespace] : affected;
}

/** What it keeps from ending: its owners by a `keep-until`, and what it refers to. */
function keptBy({ before, after, object }: Change, index: ObjectIndex): KubeObject[] {
  const needs = isDeepStrictEqual(before?.needs, after?.needs)
    ? []
    : [before, after].flatMap((each) => each?.needs ?? []);
  const needed = needs.flatMap((need) => neededAs(need, object.namespace, index));
  if ((ownText(before, 'keep-until') ?? ownText(after, 'keep-until')) === undefined) return needed;
  const ownersOf = (each?: KubeObject): KubeObject[] =>
    each?.ownerReferences.flatMap(({ uid }) => index.get(uid) ?? []) ?? [];
  return [...needed, ...reachable([before, after].flatMap(ownersOf), ownersOf, MAX_DEPTH)];
}

function neededAs(need: string, namespace: string, index: ObjectIndex): KubeObject[] {
  if (isPattern(need)) return index.inNamespace(namespace).filter((each) => spellingsOf(each).includes(need));
  const [kind, name = ''] = need.split('/');
  return [index.find(kind as Kind, namespace, name) ?? []].flat();
}

function bearsOnNamespace(object: KubeObject | undefined): boolean {
  return object?.ownerReferences.length === 0 || SETTING_KEYS.some((key) => ownText(object, key) !== undefined);
}

function withDependents({ before, after, object }: Change, index: ObjectIndex): KubeObject[] {
  if (object.kind === 'Pod' && index.dependentsOf(object.uid).size === 0) return [object];
  const passesTheSame = before && after && isDeepStrictEqual(passedDown(before), passedDown(after));
  if (passesTheSame && isBeingTornDown(before) === isBeingTornDown(after)) return [object];
  if (object.kind === 'Namespace') return [object, ...index.inNamespace(object.name)];
  if (object.kind === 'Node') return [...index.podsOn(object.name)];

  const starts = [object, ...index.podsNamedFor(object)];
  const below = reachable(starts, ({ uid }) => index.dependentsOf(uid), MAX_DEPTH);
  // A teardown bears on no plan for a live pod, and is not to wait while thousands are gone through.
  return passesTheSame ? below.filter((each) => !isPod(each) || isTerminating(each)) : below;
}

function isBeingTornDown(object: KubeObject): boolean {
  return isParent(object) && isReadyForTeardown(object);
}

function passedDown(object: KubeObject): unknown {
  if (object.kind === 'Node') return (object as Node).reporting;
  const settings = SETTING_KEYS.map((key) => ownText(object, key));
  const rollout = isStatefulSet(object) && [object.observed, object.rollout];
  return [settings, object.annotations?.[MARKS.asleep], object.labels, object.ownerReferences, rollout];
}
