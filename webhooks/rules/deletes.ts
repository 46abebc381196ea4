import { judgeLeaderlessDelete } from '../../src/features/teardown/outage.js';
import { trim } from '../../src/model/trim.js';
import { about } from '../../src/telemetry/logger.js';
import { type Answer, isWellFormed, kindIn, metadataOf, type ReviewRequest } from '../review.js';
import type { Sources } from './rule.js';

/** Mostly it is enough that we answer. The registration has left out other modes, and those who are exempt. */
export function reviewDelete(request: ReviewRequest, { isLeaderless, log }: Sources): Answer {
  const [kind, raw] = [kindIn(request), metadataOf(request.oldObject)];
  if (!isLeaderless() || !kind || !isWellFormed(raw)) return {};
  const parent = trim(kind, raw);
  const { denial } = judgeLeaderlessDelete(parent);
  if (denial) log.info({ ...about(parent), user: request.userInfo?.username }, `denied: ${denial.message}`);
  return { denial };
}
