import { about } from '../../src/telemetry/logger.js';
import { changesToRecord } from '../../src/validation/accounting.js';
import { denyBorrowedRight, keysNeedingDeleteRight } from '../../src/validation/delete-right.js';
import type { Rule } from './rule.js';

export const refuseBorrowedRights: Rule = (admission, { live }) => {
  const { user, object, resource } = admission;
  const keys = keysNeedingDeleteRight(admission);
  if (keys.length === 0) return {};
  return live.mayDelete(user, object, resource).then((may) => (may ? {} : denyBorrowedRight(admission, keys)));
};

/** Last among the rules, so that nothing we deny is logged as set. Another webhook may still deny it. */
export const recordChanges: Rule = (admission, { log }) => {
  const set = changesToRecord(admission);
  if (set) log.info({ ...about(admission.object), user: admission.user.username, set }, 'settings changed');
  return {};
};
