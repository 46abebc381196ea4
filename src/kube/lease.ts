import type { V1Lease } from '@kubernetes/client-node';
import { NEVER, SECOND } from '../base/duration.js';
import { parseRecord } from '../base/text.js';
import { timeOf } from '../base/time.js';
import type { Bulletin, LastLeader, Leader } from '../model/bulletin.js';
import { isNamedResource } from '../model/kind-lists.js';
import type { NamedResource } from '../model/kinds.js';
import { PREFIX } from '../model/names.js';
import type { Strings } from '../model/objects.js';
import type { Wire } from '../model/raw.js';
import type { Installation } from '../model/scope.js';

const FLAGS = `${PREFIX}flags`;
const BULLETIN = `${PREFIX}bulletin`;

export type Lease = Wire<V1Lease>;

/** A Lease takes a time only with exactly six decimals. */
export function leaseTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '000Z');
}

/** The annotations with which a leader publishes its default settings and its bulletin, at each renewal. */
export function annotationsFor(flags: Installation['flags'], bulletin: Bulletin): Strings {
  return { [FLAGS]: JSON.stringify(flags), [BULLETIN]: JSON.stringify(bulletin) };
}

export function flagsOn(lease: Lease | undefined): Installation['flags'] {
  return Object.fromEntries(Object.entries(recordIn(lease, FLAGS)).filter(([, value]) => typeof value === 'string'));
}

export function bulletinOn(lease: Lease | undefined): Bulletin {
  const bulletin = recordIn(lease, BULLETIN);
  // JSON writes `off`, which is an infinite number, as null.
  return bulletin.clusterBrake === null ? { ...bulletin, clusterBrake: NEVER } : bulletin;
}

export function lastLeaderOn(lease: Lease): LastLeader {
  return { flags: flagsOn(lease), kinds: kindsOn(lease), bulletin: bulletinOn(lease), ...leaderOn(lease) };
}

export function kindsOn(lease: Lease | undefined): NamedResource[] {
  const { kinds } = recordIn(lease, BULLETIN);
  return Array.isArray(kinds) ? kinds.filter(isNamedResource) : [];
}

/** The entries of the two lists that the last leader ran with. */
export function entriesOn(lease: Lease | undefined): unknown[] {
  const { entries } = recordIn(lease, BULLETIN);
  return Array.isArray(entries) ? entries : [];
}

/** Someone may have edited it. The leader writes it again with its next renewal. */
function recordIn(lease: Lease | undefined, key: string): Record<string, unknown> {
  return parseRecord(lease?.metadata?.annotations?.[key]) ?? {};
}

export function leaderOn(lease: Lease | undefined): Leader {
  const renewedAt = timeOf(lease?.spec?.renewTime) ?? 0;
  const expiresAt = renewedAt + (lease?.spec?.leaseDurationSeconds ?? 0) * SECOND;
  return { holder: lease?.spec?.holderIdentity || undefined, renewedAt, expiresAt };
}
