// Pieces of the CEL in match conditions.
import { type Kind, KINDS } from '../src/model/kinds.js';
import { LABELS } from '../src/model/names.js';

export type Side = 'object' | 'oldObject';

export const anyOf = (...terms: string[]): string => `(${terms.join(' || ')})`;
export const allOf = (...terms: string[]): string => `(${terms.join(' && ')})`;
export const list = (items: readonly string[]): string => `[${items.map((item) => `'${item}'`).join(', ')}]`;
export const differs = (read: (side: Side) => string): string => `${read('object')} != ${read('oldObject')}`;
export const profileLabel = (side: Side): string => `${side}.metadata.?labels[?'${LABELS.profile}'].orValue('')`;

/** The request's resource, as `resourceOf` spells it. */
export const RESOURCE = "request.resource.group + '/' + request.resource.resource";

export function resourceOf(kind: Kind): string {
  return `${KINDS[kind].group}/${KINDS[kind].plural}`;
}
