import jsonPatch, { type Operation } from 'fast-json-patch';
import type { OwnerReference, Strings, KubeObject } from './objects.js';

/** Entries to set, or with `undefined` to remove. */
export type Entries = Readonly<Record<string, string | undefined>>;

/** A change to top-level metadata, the only part of an object that we patch at admission. */
export interface MetadataEdit {
  readonly labels?: Entries;
  readonly annotations?: Entries;
  readonly addFinalizers?: readonly string[];
  readonly removeFinalizers?: readonly string[];
  readonly addOwners?: readonly OwnerReference[];
  /** By UID. */
  readonly removeOwners?: readonly string[];
}

/** The object as it would be after the edit. */
export function applyEdit<T extends KubeObject>(object: T, edit: MetadataEdit): T {
  return {
    ...object,
    labels: withEntries(object.labels, edit.labels),
    annotations: withEntries(object.annotations, edit.annotations),
    finalizers: withItems(object.finalizers, (name) => name, edit.addFinalizers, edit.removeFinalizers),
    ownerReferences: withItems(object.ownerReferences, ({ uid }) => uid, edit.addOwners, edit.removeOwners),
  };
}

/**
 * The JSON patch from an object to its edited self. It changes single entries, so that what others wrote stays, and
 * it tests a list entry before it removes it, so that a list that has shifted fails the patch.
 */
export function patchBetween(before: KubeObject, after: KubeObject): Operation[] {
  return [
    ...mapPatch('/metadata/labels', before.labels, after.labels),
    ...mapPatch('/metadata/annotations', before.annotations, after.annotations),
    ...listPatch('/metadata/finalizers', before.finalizers, after.finalizers),
    ...listPatch('/metadata/ownerReferences', before.ownerReferences, after.ownerReferences),
  ];
}

export function patchFor(object: KubeObject, edit: MetadataEdit): Operation[] {
  return patchBetween(object, applyEdit(object, edit));
}

export function toMergePatch(entries: Entries): Record<string, string | null> {
  return Object.fromEntries(Object.entries(entries).map(([key, text]) => [key, text ?? null]));
}

export function changes(object: KubeObject, edit: MetadataEdit | undefined): edit is MetadataEdit {
  return edit !== undefined && patchFor(object, edit).length > 0;
}

function withEntries(map: Strings | undefined, entries: Entries | undefined): Strings | undefined {
  let edited: Record<string, string> | undefined;
  for (const key in entries) {
    const value = entries[key];
    if (map?.[key] === value) continue;
    edited ??= { ...map };
    if (value === undefined) Reflect.deleteProperty(edited, key);
    else edited[key] = value;
  }
  return edited ?? map;
}

function withItems<T>(
  list: readonly T[],
  idOf: (item: T) => string,
  add?: readonly T[],
  remove?: readonly string[],
): readonly T[] {
  if (!add && !remove) return list;
  const kept = list.filter((item) => !remove?.includes(idOf(item)));
  return [...kept, ...(add ?? []).filter((item) => !kept.some((each) => idOf(each) === idOf(item)))];
}

function mapPatch(path: string, before: Strings | undefined, after: Strings | undefined): Operation[] {
  if (before === after) return [];
  if (!before) return [{ op: 'add', path, value: after }];
  return jsonPatch.compare(before, after ?? {}).map((operation) => ({ ...operation, path: path + operation.path }));
}

function listPatch<T>(path: string, before: readonly T[], after: readonly T[]): Operation[] {
  if (before === after) return [];
  const added = after.filter((entry) => !before.includes(entry));
  if (before.length === 0) return added.length > 0 ? [{ op: 'add', path, value: added }] : [];

  const operations: Operation[] = [];
  before.forEach((value, index) => {
    if (after.includes(value)) return;
    // Last first: a removal shifts the entries behind it.
    operations.unshift({ op: 'test', path: `${path}/${index}`, value }, { op: 'remove', path: `${path}/${index}` });
  });
  return [...operations, ...added.map((value): Operation => ({ op: 'add', path: `${path}/-`, value }))];
}
