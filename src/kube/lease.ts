import type { V1Lease } from '@kubernetes/client-node';
import { NEVER, SECOND } from '../base/duration.js';
import { parseRecord } from '../base/text.js';
import { timeOf } from '../base/time.js';
import { type Bulletin, isRefusalReport, type Leader } from '../model/bulletin.js';
import { isNamedResource } from '../model/kind-lists.js';
import { PREFIX } from '../model/names.js';
import type { Strings } from '../model/objects.js';
import { isOutageEntry } from '../model/outages.js';
import { isProfile } from '../model/profiles.js';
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

/** Someone may have edited it. The leader writes it again with its next renewal. */
export function leaderOn(lease: Lease | undefined): Leader {
  const [flags = {}, bulletin = {}] = [FLAGS, BULLETIN].map((key) => parseRecord(lease?.metadata?.annotations?.[key]));
  const { kinds, entries, clusterBrake, outages, profiles, refused } = bulletin;
  const renewedAt = timeOf(lease?.spec?.renewTime) ?? 0;
  return {
    holder: lease?.spec?.holderIdentity || undefined,
    renewedAt,
    expiresAt: renewedAt + (lease?.spec?.leaseDurationSeconds ?? 0) * SECOND,
    flags: Object.fromEntries(Object.entries(flags).filter(([, value]) => typeof value === 'string')),
    bulletin: {
      ...bulletin,
      kinds: [kinds].flat().filter(isNamedResource),
      outages: [outages].flat().filter(isOutageEntry),
      profiles: [profiles].flat().filter(isProfile),
      refused: isRefusalReport(refused) ? refused : undefined,
      entries: [entries ?? []].flat().map(String),
      // JSON writes `off`, which is an infinite number, as null.
      ...(clusterBrake === null && { clusterBrake: NEVER }),
    },
  };
}
