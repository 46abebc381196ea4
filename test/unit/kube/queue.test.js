import { setImmediate as turn } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';
import t from 'tap';
import { backoffMs } from '#dist/src/base/retry.js';
import { ApiError } from '#dist/src/kube/api/api-error.js';
import { FairLimiter } from '#dist/src/kube/queue/fair-limiter.js';
import { FairQueue } from '#dist/src/kube/queue/fair-queue.js';
import { WorkQueue } from '#dist/src/kube/queue/work-queue.js';
import { createLogger } from '#dist/src/telemetry/logger.js';

/** A queue whose runs end, and whose timers fire, only when the test says so. */
function queueFor(t, concurrency = 1) {
  const timers = new Set();
  t.capture(globalThis, 'setTimeout', (fire, ms) => {
    const timer = { ms, fire: () => timers.delete(timer) && fire(), unref: () => timer };
    timers.add(timer);
    return timer;
  });
  t.capture(globalThis, 'clearTimeout', (timer) => timers.delete(timer));
  const abort = new AbortController();
  const runs = [];
  const handle = (key) => new Promise((resolve, reject) => runs.push({ key, resolve, reject }));
  const queue = new WorkQueue({ name: 'test', concurrency, log: createLogger('silent'), signal: abort.signal, handle });
  const after = async (step) => {
    step?.();
    await turn();
    await turn();
    return runs.map(({ key }) => key).join(' ');
  };
  const delays = () => [...timers].map(({ ms }) => ms);
  return { queue, runs, abort, after, delays, fire: () => [...timers][0].fire() };
}

t.test('a burst for one key costs one run, and news during a run costs one more, afterwards', async (t) => {
  const { queue, runs, after } = queueFor(t, 4);
  const burst = () => [1, 2, 3].forEach(() => queue.add('ns', 'a'));
  t.equal(await after(burst), 'a');
  t.equal(await after(burst), 'a');
  t.equal(await after(runs[0].resolve), 'a a');
  t.equal(await after(runs[1].resolve), 'a a');
});

t.test('namespaces take turns, within the concurrency', async (t) => {
  const { queue, runs, after } = queueFor(t, 2);
  t.equal(await after(() => ['a1', 'a2', 'a3', 'b1', 'c1'].forEach((key) => queue.add(key[0], key))), 'a1 b1');
  t.equal(await after(runs[1].resolve), 'a1 b1 c1');
});

t.test('a later delay replaces an earlier one, and cancel drops it', async (t) => {
  const { queue, after, delays } = queueFor(t);
  queue.add('ns', 'a', 500);
  queue.add('ns', 'a', 9000);
  t.same(delays(), [9000]);
  t.equal(await after(() => queue.cancel('a')), '');
  t.same(delays(), []);
});

t.test('a handler can ask to be called again, and a delay of years does not overflow the timer', async (t) => {
  const { queue, runs, after, delays, fire } = queueFor(t);
  await after(() => queue.add('ns', 'a'));
  await after(() => runs[0].resolve(2 ** 40));
  t.same(delays(), [3_600_000]);
  t.equal(await after(fire), 'a a');
  await after(() => runs[1].resolve(Infinity));
  t.same(delays(), []);
});

t.test('failures back off, and a success starts the count afresh', async (t) => {
  const { queue, runs, after, delays, fire } = queueFor(t);
  await after(() => queue.add('ns', 'a'));
  const waits = [];
  for (const succeeds of [false, false, false, true, false]) {
    await after(() => (succeeds ? runs.at(-1).resolve(100) : runs.at(-1).reject(new Error('no'))));
    waits.push(Math.ceil(delays()[0] / 100));
    await after(fire);
  }
  t.same(waits, [1, 2, 4, 1, 1]);
  t.ok(backoffMs(5000, 100, 15_000) <= 15_000 && backoffMs(5000, 100, 15_000) >= 12_000, 'up to a ceiling');
});

t.test('nothing starts during a pause or after an abort', async (t) => {
  const { queue, abort, after, delays, fire } = queueFor(t, 4);
  queue.pause(100);
  t.equal(await after(() => queue.add('ns', 'a')), '');
  t.equal(await after(fire), 'a');
  queue.add('ns', 'b');
  queue.add('ns', 'c', 100);
  t.equal(await after(() => abort.abort()), 'a');
  t.same(delays(), []);
});

t.test('pauses too short for a timer add up to one', async (t) => {
  const { queue, after, delays, fire } = queueFor(t, 4);
  for (let each = 0; each < 19; each++) queue.pause(0.5);
  t.equal(await after(() => queue.add('ns', 'a')), 'a');
  queue.pause(0.5);
  t.equal(await after(() => queue.add('ns', 'b')), 'a');
  t.same(delays(), [10]);
  t.equal(await after(fire), 'a b');
});

t.test('a fair queue serves lanes in turn, and each in order', async (t) => {
  const queue = new FairQueue(([lane]) => lane);
  const take = (count) => Array.from({ length: count }, () => queue.shift());
  for (const item of ['a1', 'a2', 'a3', 'b1']) queue.push(item);
  t.same(take(2), ['a1', 'b1']);
  queue.push('b2');
  t.equal(queue.size, 3);
  t.same(take(4), ['a2', 'b2', 'a3', undefined]);
});

t.test('a limiter shares its slots between namespaces, then parents, and a failure frees its slot', async (t) => {
  const limiter = new FairLimiter(2);
  const started = [];
  let [running, most] = [0, 0];
  async function task(name) {
    started.push(name);
    most = Math.max(most, ++running);
    await turn();
    running--;
    throw new Error(name);
  }
  const names = ['ax1', 'ax2', 'ax3', 'ax4', 'ay1', 'bz1', 'bz2'];
  const results = names.map((name) => limiter.run({ namespace: name[0], uid: name[1] }, () => task(name)));
  t.equal(limiter.backlog, 5);
  t.same(
    (await Promise.allSettled(results)).map(({ reason }) => reason.message),
    names,
  );
  t.same(started, ['ax1', 'ax2', 'ax3', 'bz1', 'ay1', 'bz2', 'ax4']);
  t.equal(most, 2);
});

/** A limiter of 64 with a big teardown under way. Requests end, and time passes, only when the test says so. */
async function busyLimiter(t) {
  const clock = FakeTimers.install({ toFake: ['setTimeout', 'performance'] });
  t.teardown(() => clock.uninstall());
  const limiter = new FairLimiter(64);
  const inFlight = [];
  const ask = (uid) =>
    limiter
      .run({ namespace: 'team', uid }, () => new Promise((end, fail) => inFlight.push({ uid, end, fail })))
      .catch(String);
  async function inFlightAfter(step = ({ end }) => end()) {
    inFlight.splice(0).forEach(step);
    await turn();
    return inFlight.length;
  }
  for (let pod = 0; pod < 2000; pod++) ask('big');
  await turn();
  return { limiter, clock, ask, inFlight, inFlightAfter };
}

t.test('a limiter uses fewer slots after a 429, and all again in time', async (t) => {
  const { clock, inFlight, inFlightAfter } = await busyLimiter(t);
  t.equal(inFlight.length, 64);
  await inFlightAfter(({ end, fail }, index) => (index < 29 ? end() : fail(new ApiError(429, {}))));
  t.equal(await inFlightAfter(), 15, 'half of the 30 that the first to fail began among');
  clock.tick(5000);
  t.equal(await inFlightAfter(), 30);
  clock.tick(20_000);
  t.equal(await inFlightAfter(), 64);
  t.equal(await inFlightAfter(({ fail }) => fail(new ApiError(500, {}))), 64, 'whatever else fails');
});

t.test('a big teardown gives way to a lone request, for a moment', async (t) => {
  const { limiter, clock, ask, inFlight, inFlightAfter } = await busyLimiter(t);
  ask('big');
  t.equal(await inFlightAfter(), 64, 'not to one of its own');
  ask('small');
  t.equal(await inFlightAfter(), 2);
  t.same(
    inFlight.map(({ uid }) => uid),
    ['big', 'small'],
  );
  clock.tick(500);
  t.equal(await inFlightAfter(), 2, 'while the next may come');
  clock.tick(100);
  t.equal(await inFlightAfter(), 64);

  void limiter.giveWayTo(() => new Promise(() => undefined));
  t.equal(await inFlightAfter(), 2, 'to one that takes no slot too');
  clock.tick(1000);
  await turn();
  t.equal(inFlight.length, 64, 'but not for as long as that hangs');

  for (let parent = 0; parent < 100; parent++) ask(`web-${parent}`);
  t.equal(await inFlightAfter(), 64, 'many small ones fill it');
});

t.test('a queue keeps to a Retry-After, narrows after a 429, and backs off little in an outage', async (t) => {
  const { queue, runs, after, delays, fire } = queueFor(t, 4);
  await after(() => queue.add('ns', 'a'));
  for (let failure = 0; failure < 10; failure++) {
    await after(() => runs.at(-1).reject(Object.assign(new Error('down'), { code: 'ECONNREFUSED' })));
    t.ok(delays()[0] <= 3000);
    await after(fire);
  }
  await after(() =>
    runs
      .splice(0)
      .at(-1)
      .reject(new ApiError(429, {}, 7000)),
  );
  t.same(delays(), [7000]);
  t.capture(
    performance,
    'now',
    (
      (now) => () =>
        now
    )(performance.now()),
  );
  t.notMatch(await after(() => ['b', 'c', 'd', 'e'].forEach((key) => queue.add('ns', key))), 'e');
});
