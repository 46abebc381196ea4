import t from 'tap';
import { freeFrom } from '#dist/src/features/one-at-a-time/claim.js';
import { describeBreach, judgePhaseChange, judgeSelfWaiting } from '#dist/src/features/one-at-a-time/one-at-a-time.js';
import { cronJob, daemonSet, deployment, job, statefulSet } from '../../support/builders.js';
import { tracked } from '../../support/policy-cases.js';

const rollout = (phase) =>
  tracked('ReplicationController', 'web-1', {
    annotations: { 'openshift.io/deployment.phase': phase, 'openshift.io/deployment-config.name': 'web' },
  });

t.test('a phase goes only forwards, or from Failed to New', async (t) => {
  const allowed = {
    New: ['New', 'Pending', 'Running', 'Complete', 'Failed'],
    Pending: ['Pending', 'Running', 'Complete', 'Failed'],
    Running: ['Running', 'Complete', 'Failed'],
    Complete: ['Complete'],
    Failed: ['New', 'Failed'],
  };
  const passes = (from, to) => !judgePhaseChange({ old: rollout(from), object: rollout(to) }).denial;
  for (const [from, expected] of Object.entries(allowed))
    t.same(
      allowed.New.filter((to) => passes(from, to)),
      expected,
      from,
    );
  t.ok(passes('Garbled', 'New'));
});

t.test('when a claim is free', async (t) => {
  const claim = { type: 'exclusive', podName: 'holder', podUid: 'Pod-holder', takenAt: 1000 };
  const holder = (phase, uid = claim.podUid) => tracked('Pod', 'holder', { uid, status: { phase } });
  t.equal(freeFrom(claim, { seen: true, named: holder('Running') }), Infinity, 'never while its pod lives');
  t.equal(
    freeFrom(claim, { seen: true, named: holder('Pending', 'other') }),
    Infinity,
    'nor while a pod of its name does',
  );
  t.equal(freeFrom(claim, { seen: false, named: holder('Failed') }), 0, 'at once when its pod has ended');
  t.equal(freeFrom(claim, { seen: true, named: undefined }), 0, 'at once when its pod was seen and is gone');
  t.equal(freeFrom(claim, { seen: false, named: undefined }), 36_000, 'after 35 s when its pod never appeared');
  t.equal(freeFrom({ ...claim, type: 'deployer' }, { seen: false }), 7000, "or after 6 s, if it is a deployer's");
  t.equal(
    freeFrom(claim, { seen: false, named: holder('Failed', 'other') }),
    36_000,
    'a finished namesake is no appearance',
  );
});

t.test('a workload that would wait on itself gets a warning', async (t) => {
  const podLabels = { 'kube-tether.io/exclusive': 'key' };
  const warning = (raw, rawOld) => judgeSelfWaiting({ object: tracked(raw.kind, 'web'), raw, rawOld }).warnings?.[0];
  t.match(warning(deployment('web', { podLabels })), /rolling update/);
  t.match(warning(statefulSet('web', { podLabels, replicas: 3 })), /asks for 3/);
  t.match(warning(cronJob('web', { podLabels, replicas: 2 })), /asks for 2/);
  t.match(warning(daemonSet('web', { podLabels })), /each node/);
  t.notOk(warning(deployment('web', { podLabels, spec: { strategy: { type: 'Recreate' } } })));
  t.notOk(warning(job('web', { podLabels })));
  t.notOk(warning(deployment('web', { podLabels }), deployment('web', { podLabels })), 'and only once');
});

t.test('a deployer that got through for a finished rollout is a breach', async (t) => {
  const deployer = (phase) =>
    tracked('Pod', 'web-1-deploy', {
      labels: { 'openshift.io/deployer-pod-for.name': 'web-1' },
      annotations: { 'openshift.io/deployment.name': 'web-1', 'openshift.io/deployment-config.name': 'web' },
      status: { phase },
    });
  t.match(
    describeBreach(deployer('Pending'), [], () => rollout('Complete')),
    /already Complete/,
  );
  t.notOk(describeBreach(deployer('Pending'), [], () => rollout('New')));
  t.notOk(describeBreach(deployer('Succeeded'), [], () => rollout('Complete')));
});
