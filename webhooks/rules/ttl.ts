import { keepSettingsThroughUndo, mayBeUndo } from '../../src/features/ttl/undo.js';
import { factsIn, snapshotOf } from '../../src/inspect/snapshot.js';
import { KINDS } from '../../src/model/kinds.js';
import type { RawParent } from '../../src/model/raw.js';
import { warnOfEnds } from '../../src/validation/lifetimes.js';
import type { Rule } from './rule.js';

export const keepSettings: Rule = async (admission, { client, patience }) => {
  if (!mayBeUndo(admission)) return {};
  const { namespace } = admission.object;
  return keepSettingsThroughUndo(admission, await client.list<RawParent>(KINDS.ReplicaSet, { namespace }, patience));
};

export const warnOfLifetimes: Rule = (admission, { cache }) =>
  warnOfEnds(admission, factsIn(snapshotOf(cache, admission.now)));
