import type { Admission } from '../../src/model/admission.js';
import { fullName } from '../../src/model/kind-lists.js';
import type { Resource } from '../../src/model/kinds.js';
import { about } from '../../src/telemetry/logger.js';
import { changesToRecord } from '../../src/validation/accounting.js';
import { denyBorrowedRight, keysNeedingDeleteRight } from '../../src/validation/delete-right.js';
import { warnOfKeysOn } from '../../src/validation/keys.js';
import type { Rule, Sources, UnnamedKindRule } from './rule.js';

/** `resource` is for a kind that `KINDS` does not have. */
export function refuseBorrowedRights(
  admission: Admission,
  { live }: Sources,
  resource?: Pick<Resource, 'group' | 'plural'>,
): ReturnType<Rule> {
  const keys = keysNeedingDeleteRight(admission);
  if (keys.length === 0) return {};
  return live
    .mayDelete(admission.user, admission.object, resource)
    .then((may) => (may ? {} : denyBorrowedRight(admission, keys)));
}

export const warnOfUnnamedKind: UnnamedKindRule = ({ raw, rawOld }, _, resource) =>
  warnOfKeysOn(resource.kind, fullName(resource), raw.metadata ?? {}, rawOld?.metadata);

/** Last among the rules, so that nothing we deny is logged as set. Another webhook may still deny it. */
export const recordChanges: Rule = (admission, { log }) => {
  const set = changesToRecord(admission);
  if (set) log.info({ ...about(admission.object), user: admission.user.username, set }, 'settings changed');
  return {};
};
