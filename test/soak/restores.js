// A restore of etcd forks a run's history, and versions repeat. Each branch is judged as if it were the only one.
import { all, deletionOf } from './record.js';

/** One record for each branch. It `covers` the times at which that branch was the true one. */
export function timelinesOf(record) {
  const { backup, restore } = record.met;
  const only = (covers, more) => ({
    ...record,
    covers,
    writes: record.writes.filter(({ at }) => covers(at)),
    requests: record.requests.filter(({ from }) => covers(from)),
    ...more,
  });
  if (!record.lost) return [only(() => true)];
  const isLost = (time) => time > backup.at && time < restore.at;
  // What came before the backup is judged once, but is the past of both.
  const requests = record.requests.filter(({ from }) => from < restore.at);
  return [
    only(isLost, { lives: record.lost, lost: undefined, requests, endedAt: restore.from, birth: undefined }),
    only((time) => !isLost(time)),
  ];
}

/** The other checks do the judging. These say how much of it was about a restore. */
export function restoreVerdicts(record, acts) {
  if (!record.lost) return [];
  const { restore } = record.met;
  const wasThere = (life) => !(deletionOf(life)?.seenAt < restore.to);
  const revived = all(
    record,
    (life) => record.lost.has(life.uid) && deletionOf(record.lost.get(life.uid)) && wasThere(life),
  );
  const later = acts.filter(({ at }) => at > restore.at);
  return [
    ...revived.map(() => ({ subject: 'restore', check: 'objects brought back' })),
    ...later.map(() => ({ subject: 'restore', check: 'writes after it' })),
  ];
}
