import t from 'tap';
import { SCRATCH_TTL } from '#dist/src/features/scratch/scratch-ttl.js';
import { stampScratch } from '#dist/src/features/scratch/scratch.js';
import { LABELS } from '#dist/src/model/names.js';
import { warnOfFate } from '#dist/src/validation/fate.js';
import {
  admissionFor,
  assertTimes,
  at,
  capturedAdmission,
  endBy,
  factsAt,
  rawPod,
  scopeFor,
  time,
  under,
} from '../../support/policy-cases.js';

const SCRATCH = { labels: { scratch: 'run' } };
const DAY = 86_400;

t.test('what real clients send is labelled as scratch, or not', async (t) => {
  const labelOf = (admission) => stampScratch(admission).edit?.labels?.[LABELS.scratch];
  const expected = {
    'kubectl-run-it-rm': 'run',
    'kubectl-run-it-no-rm': 'run',
    'oc-run-i-rm-never': 'run',
    'kubectl-debug-node': 'debug',
    'kubectl-debug-copy-to': 'debug',
    'oc-debug-pod': 'debug',
    'kubectl-run-plain': undefined,
    'kubectl-run-rm-attach-no-stdin': undefined,
    'replicaset-pod-generatename': undefined,
  };
  for (const [review, label] of Object.entries(expected)) {
    t.equal(labelOf(capturedAdmission(review)), label, review);
    t.equal(
      labelOf(capturedAdmission(review, { fieldManager: 'kubectl-client-side-apply' })),
      undefined,
      `${review}, applied`,
    );
    t.equal(labelOf(capturedAdmission(review, { defaults: { ignore: 'true' } })), undefined, `${review}, ignored`);
  }
});

t.test("a scratch pod's warning", async (t) => {
  const warningFor = (settings, above) =>
    warnOfFate(admissionFor(rawPod({ ...SCRATCH, settings }), above), factsAt()).warnings?.[0];
  t.equal(
    warningFor(),
    'this scratch pod will be deleted 24h after it ends, or 24h after its last sign of life if its kubelet can be ' +
      'read. To keep it: kubectl annotate -n team --overwrite pod/app kube-tether.io/keep-until=2030-01-03',
  );
  t.match(warningFor({ 'scratch-ttl': 'never' }), /24h after it ends\. To keep/);
  t.match(warningFor({}, { mode: 'audit' }), 'would be deleted');
  t.equal(warningFor({ 'scratch-ttl': 'never', 'finished-ttl': 'never' }), undefined);
  t.equal(warningFor({ 'keep-until': 'forever' }), undefined, 'nor of one that is kept for ever');
  t.match(warningFor({ 'keep-until': time(9 * DAY) }), `can be read, but not before ${time(9 * DAY)}`);
  const defaults = { ceilings: 'scratch-ttl=1h' };
  t.match(
    warningFor({ 'keep-until': 'forever' }, { defaults }),
    new RegExp(`will be deleted at ${time(3600)}\\.$`),
    'under a ceiling',
  );
});

t.test('scratch-ttl', async (t) => {
  assertTimes(t, (options) => endBy(SCRATCH_TTL)(scopeFor(rawPod(options)), { now: at(90) }), [
    ['counts from creation', SCRATCH, DAY],
    ['not from a use in the future', { ...SCRATCH, settings: { 'last-used': time(900) } }, DAY],
    ['counts from the last use', { ...SCRATCH, settings: { 'last-used': time(60) } }, DAY + 60],
    ['is not brought forward by an old mark', { ...SCRATCH, settings: { 'last-used': time(-60) } }, DAY],
    ...['false', 'No', 'off', 'never', '0'].map((scratch) => [`spares scratch=${scratch}`, { labels: { scratch } }]),
    ['needs the label', { settings: { 'scratch-ttl': '1s' } }],
    ['spares a pod that has an owner', { ...SCRATCH, ...under('Job') }],
    ['is turned off by a bad value', { ...SCRATCH, settings: { 'scratch-ttl': '0' } }],
  ]);
});

t.test("somebody's own container named like a debugger does not make a scratch pod", async (t) => {
  const labelFor = (name) =>
    stampScratch(admissionFor(rawPod({ spec: { containers: [{ name }] } }))).edit.labels['kube-tether.io/scratch'];
  t.equal(labelFor('debugger-ff7j6'), 'debug');
  t.equal(labelFor('debugger-agent'), undefined);
});
