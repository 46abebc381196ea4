import { formatDuration, NEVER } from '../base/duration.js';
import { lowestCeiling, resolve, type Resolved, type Scope, withDefaultsOnly } from '../model/scope.js';

type UsualKey = 'finished-ttl' | 'job-ttl';

/** How long a failed pod or Job is kept: its `failed-ttl`, unless the usual key is set nearer to it. */
export function resolveFailedTtl(scope: Scope, usual: UsualKey, implied?: string): Resolved<number> {
  const chosen = nearest(scope, usual, implied);
  const { value, source } = chosen;
  if (value === undefined || typeof source === 'string' || source.kind === 'Namespace') return chosen;

  // Neither key is a way round a ceiling on the other.
  const own = lowestCeiling(scope, 'failed-ttl');
  const ceiling = own ?? lowestCeiling(scope, usual);
  if (!ceiling) return chosen;
  const above = nearest(withDefaultsOnly(scope), usual, implied);
  const given = above.value ?? NEVER;
  const most = !own && above.key === 'failed-ttl' ? Math.max(ceiling.most, given) : ceiling.most;
  if (value <= most || (value === NEVER && given === NEVER)) return chosen;
  return { ...chosen, value: most, text: formatDuration(most), cappedBy: ceiling.by };
}

function nearest(scope: Scope, key: UsualKey, implied: string | undefined): Resolved<number> {
  const [usual, failed] = [resolve(scope, key, implied), resolve(scope, 'failed-ttl')];
  return failed.text === undefined || usual.level < failed.level ? usual : failed;
}
