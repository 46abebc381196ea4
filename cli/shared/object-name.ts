import { UserError } from '../../src/base/errors.js';
import { quote } from '../../src/base/text.js';
import { type Kind, namedKinds, REVIEWED_KINDS } from '../../src/model/kinds.js';
import { parseKindAndName } from '../../src/model/owner-name.js';
import type { Installed } from './installed.js';

export function parseObjectName(
  verb: string,
  typed: string,
  leader?: Installed['leader'],
  moreKinds: readonly Kind[] = [],
): { kind: Kind; name: string } {
  const { value, problem } = parseKindAndName(typed, [...REVIEWED_KINDS, ...namedKinds(), ...moreKinds]);
  if (value) return value;
  const doubt =
    leader && 'unread' in leader ? `. Which other kinds the service takes could not be read: ${leader.unread}` : '';
  throw new UserError(`cannot ${verb} ${quote(typed)}: ${problem}. Name an object, such as deploy/web${doubt}`);
}

/** Which kinds there are takes a cluster to say. This does not. */
export function refuseMalformed(verb: string, typed: string): void {
  if (/^[^/]+\/[^/]+$/.test(typed.trim())) return;
  throw new UserError(
    `cannot ${verb} ${quote(typed)}: it is not of the form KIND/NAME. Name an object, such as deploy/web`,
  );
}
