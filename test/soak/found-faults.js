// The steps of each seed that has found a fault in the product, cut down to those that matter.

const seen = { do: 'awaitSeen' };
const jump = { do: 'meet', event: 'jump', ms: 300_000 };

export const FOUND_BY = {
  // Seed 440. It stayed awake until the end of its first sleep.
  'a late sleep after a jump': {
    steps: () => [
      { do: 'create', kind: 'ReplicaSet', replicas: 1, trait: 'ttl', settings: { sleep: '1h' } },
      { do: 'awaitAsleep', ms: 60_000 },
      seen,
      jump,
      { do: 'keep', target: 0, on: 'object', forever: false },
      { do: 'awaitAwake', ms: 6000 },
    ],
  },
  // The same fault. The shell stayed until its scratch-ttl.
  'a late detached-ttl after a jump': {
    steps: () => [
      { do: 'create', kind: 'Pod', replicas: 1, trait: 'shell', settings: { 'detached-ttl': '1h' } },
      { do: 'awaitRunning', target: 0 },
      { do: 'attach' },
      { do: 'annotate', target: 0, settings: { 'detached-ttl': '2s' } },
      seen,
      jump,
    ],
  },
  // Seed 10172876. Its unchanged ttl was taken for a new one, and the brake held it.
  'a braked parent whose delete was undone': {
    settings: { brake: '0' },
    steps: () => [
      { do: 'create', kind: 'ReplicaSet', replicas: 1, trait: 'plain', settings: { ttl: '45s' } },
      { do: 'awaitPods', target: 0, ms: 60_000 },
      seen,
      { do: 'meet', event: 'backup' },
      { do: 'disturb', method: 'DELETE', how: 500, times: Infinity },
      { do: 'delete', target: 0, policy: 'Background' },
      seen,
      { do: 'meet', event: 'restore' },
      { do: 'mendAll' },
    ],
  },
};
