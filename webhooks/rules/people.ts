import { stampPeople } from '../../src/features/people/stamps.js';
import type { Rule } from './rule.js';

/** A Namespace is reviewed whatever its label says, but only a managed one gets its creator's name. */
export const stampNamespace: Rule = (admission, { cache }) =>
  stampPeople({ ...admission, mode: cache.scopeOf(admission.object).mode });
