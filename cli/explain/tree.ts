import { nameOf } from '../../src/base/text.js';
import type { ObjectIndex } from '../../src/model/object-index.js';
import { hasOurFinalizer, isPod, isTerminating, type KubeObject } from '../../src/model/objects.js';
import { isScratch } from '../../src/model/pod-roles.js';
import type { Scope } from '../../src/model/scope.js';

const CHILDREN_SHOWN = 20;

export interface Branch {
  readonly object: string;
  readonly state: string[];
  readonly children: Branch[];
}

/** The line of owners down to the object, and all that is below it. */
export function branchesOf({ object, owners }: Scope, index: ObjectIndex): Branch {
  // References can form a cycle.
  const seen = new Set([object, ...owners].map(({ uid }) => uid));
  function below(each: KubeObject): Branch {
    const dependents = [...index.dependentsOf(each.uid)].filter(({ uid }) => !seen.has(uid));
    for (const { uid } of dependents) seen.add(uid);
    return branch(each, dependents.sort((a, b) => nameOf(a).localeCompare(nameOf(b))).map(below));
  }
  return owners.reduce((child, owner) => branch(owner, [child]), below(object));
}

function branch(object: KubeObject, children: Branch[]): Branch {
  const state = [
    isPod(object) && object.phase,
    isTerminating(object) && 'terminating',
    hasOurFinalizer(object) && 'has our finalizer',
    isScratch(object) && 'scratch',
  ];
  return { object: nameOf(object), state: state.filter((each) => each !== false), children };
}

/** Table rows: the drawn name, and the state. */
export function treeRows({ object, state, children }: Branch, lead = '', indent = ''): string[][] {
  const hidden = children.length - CHILDREN_SHOWN;
  const more = hidden > 0 ? [{ object: `and ${hidden} more`, state: [], children: [] }] : [];
  const rows = [...children.slice(0, CHILDREN_SHOWN), ...more].flatMap((child, position, all) =>
    position === all.length - 1
      ? treeRows(child, `${indent}└─ `, `${indent}   `)
      : treeRows(child, `${indent}├─ `, `${indent}│  `),
  );
  return [[lead + object, state.join(', ')], ...rows];
}
