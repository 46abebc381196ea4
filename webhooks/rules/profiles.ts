import { judgeProfileLabel, labelByName } from '../../src/features/profiles/labels.js';
import type { Rule } from './rule.js';

export const stampProfile: Rule = (admission, { cache }) => labelByName(admission, cache.installation);

export const judgeProfile: Rule = (admission, { cache }) => judgeProfileLabel(admission, cache.installation);
