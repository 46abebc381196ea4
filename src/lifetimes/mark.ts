// The mark `terms`: JSON, a space, and a signature of it and the object's UID.
import { NEVER } from '../base/duration.js';
import { MARKS } from '../model/names.js';
import type { KubeObject } from '../model/objects.js';
import { MAX_LENGTH, signed } from '../model/signed-marks.js';
import type { Promised } from '../model/terms.js';

export function markFor({ uid }: KubeObject, promised: Promised, key: string): string {
  return signed(uid, JSON.stringify(promised), key);
}

/** Only the service has the key. The commands take the mark's word, and the leader puts a forged one right. */
export function promisedOn({ uid, annotations }: KubeObject, key?: string): Promised | undefined {
  const text = annotations?.[MARKS.terms];
  const json = text?.split(' ', 1)[0] ?? '';
  if (!json || json.length > MAX_LENGTH || (key && text !== signed(uid, json, key))) return undefined;
  try {
    // JSON writes an infinite number as null.
    const promised = JSON.parse(json, (_, value: unknown) => value ?? NEVER) as Promised;
    return [promised, promised.change ?? promised].every(({ terms }) => terms instanceof Object) ? promised : undefined;
  } catch {
    return undefined;
  }
}
