import { NEVER } from '../base/duration.js';
import { count } from '../base/text.js';
import { limitOf } from '../features/brake/brake.js';
import { describePause, type Pause } from '../features/brake/pause.js';
import { type Bulletin, DEFAULT_TUNING } from '../model/bulletin.js';
import type { Installation } from '../model/scope.js';
import type { Check } from './health.js';

/** For `status`: each pause, what the brake holds, and the limits that the flags set. */
export function restraintChecks(
  pauses: readonly Pause[],
  { flags, bulletin }: { readonly flags: Installation['flags']; readonly bulletin?: Bulletin },
  now: number,
): Check[] {
  const checks = pauses
    .filter(({ until }) => until > now)
    .map((pause): Check => ({ check: 'pause', result: 'warning', detail: describePause(pause) }));

  const [each, cluster] = [limitOf(undefined, { flags }), bulletin?.clusterBrake ?? DEFAULT_TUNING.clusterBrake];
  const limits = [each < NEVER && `${each} for a namespace`, cluster < NEVER && `${cluster} for the cluster`];
  const held = Object.entries(bulletin?.braked ?? {}).map(
    ([namespace, amount]) => `${count(amount, 'delete')} in ${namespace === '*' ? 'other namespaces' : namespace}`,
  );
  if (held.length > 0) {
    const detail = `it holds ${held.join(', ')}; see tether plan, then correct the setting or run tether approve`;
    checks.push({ check: 'brake', result: 'warning', detail });
  } else if (limits.some(Boolean)) {
    checks.push({ check: 'brake', result: 'ok', detail: `${limits.filter(Boolean).join(', ')}; it holds nothing` });
  }
  if (flags.ceilings) checks.push({ check: 'ceilings', result: 'ok', detail: flags.ceilings });
  return checks;
}
