import FakeTimers from '@sinonjs/fake-timers';
import t from 'tap';
import { ApiError } from '#dist/src/kube/api/api-error.js';
import { PolicyRefusal, PolicyRefusals } from '#dist/src/kube/api/policy-refusals.js';

const deniedBy = (policy) =>
  new ApiError(403, {
    message: `pods "app" is forbidden: ValidatingAdmissionPolicy '${policy}' with binding 'b' denied request: no`,
  });
const write = (body) => ({ method: 'PATCH', path: '/api/v1/namespaces/team/pods/app?fieldManager=kube-tether', body });

function setUp(t) {
  const clock = FakeTimers.install({ toFake: ['performance'] });
  t.teardown(() => clock.uninstall());
  const refusals = new PolicyRefusals();
  /** Whether it reached the API server. */
  function send(call, policy = 'kube-tether') {
    try {
      refusals.check(call);
    } catch (error) {
      if (error instanceof PolicyRefusal) return false;
      throw error;
    }
    refusals.judge(call, deniedBy(policy), 1000);
    return true;
  }
  return { clock, refusals, send };
}

t.test('a refused write that is tried each second leaves ever more seldom, beside another too', async (t) => {
  const { clock, send } = setUp(t);
  const sentAt = [];
  for (let second = 0; second < 1500; second++, clock.tick(1000)) {
    if (send(write('a mark'))) sentAt.push(second);
    send(write('another mark'));
  }
  t.same(sentAt, [0, 2, 10, 50, 250, 850, 1450]);
});

t.test("a different write is not held up, nor is one that somebody else's policy refused", async (t) => {
  const { send } = setUp(t);
  t.same([send(write('a mark')), send(write('a mark')), send(write('a release'))], [true, false, true]);
  t.same([send(write('more'), 'kube-tether-2'), send(write('more'), 'kube-tether-2')], [true, true]);
});

t.test('it is reported until a quarter of an hour has passed without one', async (t) => {
  const { clock, refusals, send } = setUp(t);
  t.same(refusals.report(), {});
  send(write('a mark'));
  clock.tick(14 * 60_000);
  t.same(refusals.report(), { refused: { at: 1000, namespace: 'team', why: 'no', objects: 1 } });
  clock.tick(60_000);
  t.same(refusals.report(), {});
  send(write('a mark'));
  refusals.passed(write('a release'));
  t.ok(refusals.report().refused);
  refusals.passed(write('a mark'));
  t.same(refusals.report(), {}, 'or until that write has passed');
});
