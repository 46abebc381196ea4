import t from 'tap';
import { deadlineOf, planForDeadline, stampDeadline } from '#dist/src/features/pending/deadline.js';
import { anchorsToRemember, markUpkeep } from '#dist/src/features/pending/mark-upkeep.js';
import { DEADLINE_CONDITION, MARKS } from '#dist/src/model/names.js';
import { describePlan } from '#dist/src/model/plan-text.js';
import { admissionFor, at, ours, rawPod, scopeFor, time, under } from '../../support/policy-cases.js';

const NODE = { reporting: true };
const moment = (seconds) => ({ now: at(seconds), watchingSince: 0, node: NODE });
const planForPending = (scope, { node, ...facts }) =>
  planForDeadline(scope, { events: [], find: () => node, ...facts });
const waiting = (reason, message) => ({
  name: 'main',
  image: 'app:1',
  restartCount: 0,
  state: { waiting: { reason, message } },
});
const setup = (state, restartCount = 0, more = {}) => ({
  initContainerStatuses: [{ name: 'setup', restartCount, state, ...more }],
});
const PULLING = { containerStatuses: [waiting('ImagePullBackOff', 'Back-off pulling image')] };
const SIDECAR = { initContainers: [{ name: 'setup', restartPolicy: 'Always' }] };
const HOOKED = { spec: { containers: [{ name: 'main', image: 'app:1', lifecycle: { postStart: {} } }] } };
const step = (reason, seconds, container = 'main') => ({ reason, container, firstAt: at(seconds) });
const REPORTED = { conditions: [{ type: DEADLINE_CONDITION, status: 'True', reason: 'ContainerNotStarted' }] };

/** A scheduled pod that admission stamped at time 0. */
const stamped = ({ settings, spec, status, ...more } = {}) =>
  rawPod({
    settings: { 'last-progress': time(0), 'pending-deadline': time(3600), ...settings },
    spec: { nodeName: 'node-1', ...spec },
    status: { phase: 'Pending', startTime: time(0), containerStatuses: [waiting('ContainerCreating')], ...status },
    ...more,
  });
const failingSince50 = (settings) => ({ status: PULLING, settings: { 'pull-failing-since': time(50), ...settings } });

t.test('the deadline, as seen at 100 s', async (t) => {
  const cases = [
    ['counts from creation', {}, 3600],
    [
      'counts from being scheduled',
      { status: { conditions: [{ type: 'PodScheduled', status: 'True', lastTransitionTime: time(30) }] } },
      3630,
    ],
    [
      'counts from the end of an init container',
      { status: setup({ terminated: { exitCode: 0, finishedAt: time(40) } }) },
      3640,
    ],
    [
      'is not moved by an init container that failed',
      { status: setup({ terminated: { exitCode: 1, finishedAt: time(40) } }) },
      3600,
    ],
    ['is not moved by editing its annotation', { settings: { 'pending-deadline': time(1) } }, 3600],
    ['counts from now where admission was missed', { settings: { 'last-progress': undefined } }, 3700],
    ['counts from now where the mark lies in the future', { settings: { 'last-progress': time(9000) } }, 3700],
    [
      'ignores marks older than the pod',
      { status: PULLING, settings: { 'last-progress': time(-9000), 'pull-failing-since': time(-9000) } },
      700,
    ],
    ['or long before the pod', { settings: { 'last-progress': time(-9000) } }, 3700],
    ['or is no time', { settings: { 'last-progress': 'soon' } }, 3700],
    ['disbelieves a pull that fails in the future', failingSince50({ 'pull-failing-since': time(9000) }), 700],
    ['counts image-timeout from the first failure', failingSince50(), 650],
    [
      'counts an invalid image name as a failing pull',
      { status: { containerStatuses: [waiting('InvalidImageName')] } },
      700,
    ],
    ['takes the first to expire at one level', failingSince50({ 'image-timeout': '2m', 'pending-timeout': '1h' }), 170],
    ['ignores image-timeout under a more specific pending-timeout', failingSince50({ 'pending-timeout': '2h' }), 7200],
    ['forgets a pull that no longer fails', { settings: { 'pull-failing-since': time(50) } }, 3600],
    ['runs for an init container that is being retried', { status: setup({ running: {} }, 1) }, 3600],
    ['runs for a sidecar that never gets ready', { spec: SIDECAR, status: setup({ running: {} }) }, 3600],
    ['does not run under never', failingSince50({ 'pending-timeout': 'Never' })],
    ['does not run under a bad value', failingSince50({ 'pending-timeout': '10' })],
    ['does not run under an unreadable ignore', { settings: { ignore: 'yes' } }],
    ['does not run for a gated pod', { spec: { schedulingGates: [{ name: 'hold' }] } }],
    ["does not run during an init container's first run", { status: setup({ running: {} }) }],
    [
      'does not run for a pod that has run',
      { status: { containerStatuses: [{ ...waiting('PodInitializing'), lastState: { terminated: {} } }] } },
    ],
    ['does not run for a pod that is being deleted', { metadata: { deletionTimestamp: time(10) } }],
    ['does not run for a running pod', { status: { phase: 'Running' } }],
  ];
  for (const [name, options, seconds] of cases) {
    t.equal(deadlineOf(scopeFor(stamped(options)), moment(100))?.at, seconds && at(seconds), name);
  }

  const managedFields = [{ time: time(80), fieldsV1: { 'f:spec': { 'f:containers': { main: { 'f:image': {} } } } } }];
  const edited = scopeFor(stamped({ metadata: { managedFields, resourceVersion: '7' } }));
  t.equal(
    deadlineOf(edited, { now: at(100), watchingSince: at(90) }).at,
    at(3680),
    'counts from an image changed in an outage',
  );
});

t.test('at the deadline', async (t) => {
  const unscheduled = { spec: { nodeName: undefined } };
  const action = (value) => ({ settings: { 'pending-action': value } });
  const cases = [
    ['a bare pod is failed', {}, 'fail'],
    ["a Job's pod is failed", { ...under('Job'), spec: { restartPolicy: 'Never' } }, 'fail'],
    ['a replica is reported', under('ReplicaSet'), 'report'],
    ['a replica is failed on request', { ...under('ReplicaSet'), ...action('fail') }, 'fail'],
    ['an unscheduled pod is reported', unscheduled, 'report'],
    ['an unscheduled pod is failed on request', { ...unscheduled, ...action('fail') }, 'fail'],
    ['report is obeyed', action('report'), 'report'],
    [
      'a pod that no kubelet took up is never failed',
      { ...action('fail'), status: { startTime: undefined, containerStatuses: [] } },
      'report',
    ],
    ['a pod is reported once', { ...action('report'), status: REPORTED }],
    ['a fail that was cut off after its first write is finished', { status: REPORTED }, 'fail'],
    ['a pod is failed once', { status: REPORTED, spec: { activeDeadlineSeconds: 1 } }],
    ['a bad action does nothing', action('delete')],
  ];
  for (const [name, options, expected] of cases) {
    t.equal(planForPending(scopeFor(stamped(options)), moment(4000))?.action, expected, name);
  }
  const silent = planForPending(scopeFor(stamped()), { ...moment(4000), node: { reporting: false } });
  t.match(silent, { action: 'report', reason: 'KubeletSilent' }, 'a pod on a silent node is reported');
  t.equal(
    describePlan(scopeFor(stamped()).object, silent, false),
    'pod/app is stuck: it did not start within its pending-timeout of 1h: the kubelet on node node-1 is silent ' +
      '(check that node). It is left Pending: it may be running without anyone hearing of it. Its pending-timeout is the default.',
  );
});

t.test('the cause', async (t) => {
  const main = (...why) => ({ status: { containerStatuses: [waiting(...why)] } });
  const cases = [
    [
      "prefers the registry's answer to the back-off",
      { status: PULLING },
      [{ message: 'Failed to pull image "app:1": denied' }],
      /"app:1": denied$/,
    ],
    ['needs no Events for a pull', main('ErrImagePull', 'not found'), [], /cannot pull the image "app:1": not found$/],
    [
      'names a volume that does not attach',
      {},
      [{ reason: 'FailedAttachVolume', message: 'in use' }],
      /volume does not mount: in use$/,
    ],
    [
      'passes on what else the kubelet warned of',
      {},
      [{ reason: 'FailedCreatePodSandBox', message: 'no IP left' }],
      /has not started: no IP left$/,
    ],
    [
      'does not blame the scheduler for a scheduled pod',
      {},
      [{ reason: 'FailedScheduling', message: 'full' }],
      /slow image pull/,
    ],
    [
      'does not blame a warning that stops nothing',
      {},
      [{ reason: 'DNSConfigForming', message: 'x' }],
      /slow image pull/,
    ],
    ['nor one that was overcome', {}, [{ reason: 'FailedMount', message: 'x' }, step('Pulling', 5)], /slow image pull/],
    [
      'takes the later of two obstacles',
      {},
      [
        { reason: 'FailedMount', message: 'x' },
        { reason: 'FailedPrepareDynamicResources', message: 'no driver' },
      ],
      /has not started: no driver$/,
    ],
    ['names a postStart hook that has begun', HOOKED, [step('Started', 5)], /postStart hook has not returned$/],
    ['suspects one when the Events have expired', HOOKED, [], /so does a postStart hook that hangs/],
    [
      "passes on a virtual kubelet's error",
      { status: { startTime: undefined, containerStatuses: [], reason: 'ProviderFailed', message: 'no capacity' } },
      [],
      /has not taken it up: no capacity$/,
    ],
    [
      'names a claim as Kubernetes 1.30 spells it',
      { spec: { nodeName: undefined, resourceClaims: [{ name: 'a', source: { resourceClaimName: 'gpu' } }] } },
      [],
      /check resourceclaim\/gpu/,
    ],
    [
      'names a gang from the spec',
      { spec: { nodeName: undefined, schedulingGroup: { podGroupName: 'ring' } } },
      [],
      /the gang "ring"/,
    ],
    ['points at schedulerName when no scheduler answered', { spec: { nodeName: undefined } }, [], /spec.schedulerName/],
    [
      'passes on a reason that it does not know',
      main('CreateContainerError', 'no command'),
      [],
      /cannot start: CreateContainerError: no command$/,
    ],
    [
      'sees a crash between two retries',
      { status: setup({ running: {} }, 2, { lastState: { terminated: { exitCode: 3 } } }) },
      [],
      /exit code 3, after 2 restarts/,
    ],
  ];
  for (const [name, options, events, text] of cases) {
    t.match(planForPending(scopeFor(stamped(options)), { ...moment(4000), events }).because, text, name);
  }
});

t.test('the marks are rewritten', async (t) => {
  const cases = [
    ['never, when they are right', {}],
    ['never, for a pod that has started', { status: { phase: 'Running' } }],
    [
      'only when the stamp comes due, after progress',
      { status: setup({ terminated: { exitCode: 0, finishedAt: time(5) } }) },
      3600,
    ],
    [
      'once a healthy pod would have started, if the stamp is too generous',
      { settings: { 'pending-timeout': '5m' } },
      30,
    ],
    ['at once, when a pull starts failing', { status: PULLING }, 10],
    ['at once, where admission was missed', { settings: { 'last-progress': undefined } }, 10],
  ];
  for (const [name, options, seconds] of cases) {
    t.equal(markUpkeep(scopeFor(stamped(options)), moment(10)).rewrite?.at, seconds && at(seconds), name);
  }
});

t.test('a report, as seen after the deadline', async (t) => {
  const cases = [
    ['stays while the pod is stuck', {}, false],
    ['goes when the pod starts', { status: { phase: 'Running' } }, true],
    ['goes when the pod is given more time', { settings: { 'pending-timeout': '2h' } }, true],
    ['goes when the pod is ignored', { settings: { ignore: 'true' } }, true],
    [
      'stays on a pod that we failed',
      { spec: { activeDeadlineSeconds: 1 }, status: { phase: 'Failed' }, settings: { ignore: 'true' } },
      false,
    ],
  ];
  for (const [name, { status, ...options }, cleared] of cases) {
    const pod = stamped({ ...options, status: { ...REPORTED, ...status } });
    t.equal(markUpkeep(scopeFor(pod), moment(4000)).clearReport, cleared, name);
  }
});

t.test('admission', async (t) => {
  const marksOf = (raw, options) => stampDeadline(admissionFor(raw, options)).edit?.annotations;
  const fresh = {
    [MARKS.pullFailingSince]: undefined,
    ...ours({ 'last-progress': time(100), 'pending-deadline': time(3700) }),
  };
  t.strictSame(marksOf(stamped(failingSince50()), { now: at(100) }), fresh, 'discards the marks of a copy');
  t.strictSame(marksOf(rawPod({ metadata: { annotations: fresh } }), { now: at(103) }), fresh, 'keeps its own output');
  t.equal(marksOf(stamped(), { old: stamped(), now: at(100) }), undefined, 'takes no other update for progress');
  const newImage = stamped({ spec: { containers: [{ name: 'main', image: 'app:2' }] } });
  t.strictSame(marksOf(newImage, { old: stamped(), now: at(100) }), fresh, 'takes a new image for progress');
  t.equal(
    marksOf(rawPod({ spec: { schedulingGates: [{}] } }))[MARKS.lastProgress],
    undefined,
    'starts no clock on a gated pod',
  );
});

t.test('a pod is not failed on a status that may be stale', async (t) => {
  const failsAt = (facts, options) =>
    planForPending(scopeFor(stamped(options)), { ...moment(5000), ...facts }).at / 1000 - at(0) / 1000;
  t.equal(failsAt({}), 3600);
  t.equal(failsAt({ node: { reporting: true, changedAt: at(5000) } }), 5012, 'its node has just returned');
  t.equal(failsAt({ watchingSince: at(5000) }), 5012, 'we have, and the API server may have been away too');
  t.equal(failsAt({ watchingSince: at(3599) }), 3600, 'but a deadline that we saw pass is kept');
  t.equal(failsAt({}, { status: { startTime: time(4990) } }), 8590, 'a kubelet that takes it up late is progress');
});

t.test('only what has failed is called failed', async (t) => {
  const said = (options, plan) => {
    const scope = scopeFor(stamped(options));
    return describePlan(scope.object, plan ?? planForPending(scope, moment(4000)), false);
  };
  t.match(said({}), 'is being failed because');
  t.match(said({ spec: { nodeName: undefined }, settings: { 'pending-action': 'fail' } }), 'was failed because');
  t.match(said({ status: { phase: 'Succeeded' } }, { action: 'force-delete', because: '' }), 'was force-deleted');
});

t.test('a pod that its kubelet is starting gets a grace', async (t) => {
  const cases = [
    ['after it was taken up', { settings: { 'pending-timeout': '1s' } }, [], 15],
    ['but not if it shows an error', { status: PULLING, settings: { 'pending-timeout': '1s' } }, [], 1],
    ['after each step', {}, [step('Pulling', 3590), step('Pulled', 3599), step('Started', 3601)], 3616],
    ['when a pull works at last', failingSince50(), [step('Pulled', 649)], 664],
    ['but not for another try', failingSince50(), [step('Pulling', 649)], 650],
    ['nor for a step that is repeated', {}, [step('Pulled', 5), step('Pulled', 3599)], 3600],
    ['nor for a container that it is not waiting for', {}, [step('Started', 3599, 'debugger')], 3600],
  ];
  for (const [name, options, events, seconds] of cases) {
    t.equal(planForPending(scopeFor(stamped(options)), { ...moment(3602), events }).at, at(seconds), name);
  }
});

t.test('what is remembered of a pod whose marks are stripped', async (t) => {
  const stripped = scopeFor(stamped({ settings: { 'last-progress': undefined } }));
  const fallbackAnchors = anchorsToRemember(stripped, moment(100));
  const deadline = (scope) => deadlineOf(scope, { ...moment(900), fallbackAnchors }).at;
  t.equal(anchorsToRemember(scopeFor(stamped()), moment(100)), undefined, 'is nothing while they stay');
  t.equal(deadline(stripped), at(3700), 'counts from when they first went');
  t.equal(deadline(scopeFor(stamped())), at(3700), 'outranks an older mark that is put back');
  t.equal(deadline(scopeFor(stamped({ settings: { 'last-progress': time(800) } }))), at(4400), 'yields to progress');
});

t.test('a reported pod that then fails for another cause loses the report', async (t) => {
  const clears = (reason) =>
    markUpkeep(scopeFor(stamped({ status: { ...REPORTED, phase: 'Failed', reason } })), moment(5000)).clearReport;
  t.equal(clears('Evicted'), true);
  t.equal(clears('PendingDeadlineExceeded'), false);
});
