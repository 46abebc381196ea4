import { finishedTtlOf } from '../../src/features/leftovers/finished.js';
import { warnOfScratch } from '../../src/features/scratch/scratch.js';
import type { Rule } from './rule.js';

export const warnOfNamedScratch: Rule = (admission) => warnOfScratch(admission, 'mutate', finishedTtlOf);
export const warnOfOtherScratch: Rule = (admission) => warnOfScratch(admission, 'validate', finishedTtlOf);
