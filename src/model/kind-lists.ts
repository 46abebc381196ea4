import type { Parsed } from '../base/parsed.js';
import { alternatives, quote, shorten } from '../base/text.js';
import { idOf, isBuiltIn, KINDS, type NamedResource, type Resource, WORKLOAD_KINDS } from './kinds.js';
import { isObjectName, meantBy } from './owner-name.js';

/** Each is a watch, and a rule in the registration. */
const MOST_ENTRIES = 100;
const NEEDED_VERBS = ['get', 'list', 'watch', 'patch', 'delete'];

export const LIST_FLAGS = { lifetime: '--lifetime-kinds', parent: '--parent-kinds' } as const;

export interface Entry {
  readonly word: string;
  readonly role: keyof typeof LIST_FLAGS;
}

/** A resource at one version, as discovery tells of it. */
export interface Served extends Resource {
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
}

export interface Discovery {
  /** Of one resource, the preferred version comes first. */
  readonly resources: readonly Served[];
  /** Groups whose API does not answer, so that nothing is known of what they serve. */
  readonly silentGroups: readonly string[];
}

export type Resolution =
  | { readonly is: 'served'; readonly resource: NamedResource }
  /** A pod or built-in parent, which needs no naming. */
  | { readonly is: 'built-in' }
  /** With `isAbsent`, the cluster had no such kind for certain, and so no object of it. */
  | { readonly is: 'unserved' | 'unknown' | 'refused'; readonly why: string; readonly isAbsent?: boolean };

export function parseKindList(text: string): Parsed<string[]> {
  const words = [...new Set(text.split(/[\s,]+/).filter(Boolean))];
  if (words.length > MOST_ENTRIES) return { problem: `it names more than ${MOST_ENTRIES} kinds` };
  const bad = words.find((word) => !isObjectName(word.toLowerCase().replace(/\.$/, '')));
  return bad === undefined ? { value: words } : { problem: `${quote(bad)} cannot be the name of a kind` };
}

export function resolveEntry({ word, role }: Entry, { resources, silentGroups }: Discovery): Resolution {
  const workloads = WORKLOAD_KINDS.map((kind) => KINDS[kind]);
  const [workload] = meantBy(word, workloads);
  if (workload) return role === 'parent' && workload.kind === 'Pod' ? NO_PARENT : { is: 'built-in' };

  const meant = [
    ...new Map(
      meantBy(word, resources)
        .map((each) => [fullName(each), each] as const)
        .reverse(),
    ).values(),
  ];
  const [found] = meant;
  if (!found) return whyUnserved(word.toLowerCase(), resources, silentGroups);
  if (meant.length > 1) return { is: 'refused', why: `it could be ${alternatives(meant.map(fullName).sort())}` };

  const { namespaced, verbs, ...resource } = found;
  const id = idOf(resource.group, resource.kind);
  const lacking = NEEDED_VERBS.filter((verb) => !verbs.includes(verb));
  if (!namespaced && id !== 'Namespace')
    return { is: 'refused', why: 'it is cluster-scoped, and of such kinds only namespaces can be named' };
  if (lacking.length > 0) return { is: 'refused', why: `the API server cannot ${alternatives(lacking)} it` };
  if (role === 'parent' && !couldBeParent(found)) return NO_PARENT;
  return { is: 'served', resource: { ...resource, role } };
}

const NO_PARENT: Resolution = { is: 'refused', why: `it is no custom resource; name it in ${LIST_FLAGS.lifetime}` };

const KUBERNETES_GROUP =
  /^(certificates|coordination|discovery|events|networking|rbac\.authorization|resource|scheduling|storage)\.k8s\.io$/;

/** The group of a custom resource always has a dot. */
export function couldBeParent({ group, kind, namespaced, verbs }: Served): boolean {
  const isCustom = group.includes('.') && !KUBERNETES_GROUP.test(group) && !isBuiltIn(idOf(group, kind));
  return isCustom && namespaced && NEEDED_VERBS.every((verb) => verbs.includes(verb));
}

/** Empty if the entry has none. */
export function groupIn(word: string): string {
  return word.toLowerCase().replace(/^[^.]*(\.v\d+((alpha|beta)\d+)?(?=\.|$))?\.?/, '');
}

function whyUnserved(word: string, resources: readonly Served[], silentGroups: readonly string[]): Resolution {
  const group = groupIn(word);
  if (silentGroups.includes(group)) return { is: 'unknown', why: `the API of ${group} does not answer` };
  if (!group.includes('.')) {
    const hint = 'One that is installed later is named with its group, as in rollouts.argoproj.io';
    const doubt = silentGroups.length > 0 ? `, unless in ${alternatives(silentGroups)}, whose API does not answer` : '';
    return { is: 'refused', why: `the cluster serves no such kind${doubt}. ${hint}`, isAbsent: !doubt };
  }
  const others = [...new Set(resources.filter((each) => each.group === group).map(({ plural }) => plural))].sort();
  const hint = others.length > 0 ? `only ${shorten(others.join(', '), 200)} in ${group}` : `no group ${group}`;
  return { is: 'unserved', why: `the cluster has ${hint}`, isAbsent: true };
}

export function fullName({ plural, group }: Pick<Resource, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}

/** For what is read from the Lease, whose parts end up in a URL. */
export function isNamedResource(value: unknown): value is NamedResource {
  const { kind, group, version, plural, role, otherNames = [] } = (value ?? {}) as Record<string, unknown>;
  const isWord = (part: unknown): boolean => typeof part === 'string' && isObjectName(part.toLowerCase());
  const hasRole = role === 'lifetime' || role === 'parent' || role === 'dropped';
  return (
    hasRole &&
    Array.isArray(otherNames) &&
    [kind, group || 'core', version, plural].every(isWord) &&
    typeof group === 'string'
  );
}
