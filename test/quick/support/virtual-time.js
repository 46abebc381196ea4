import FakeTimers from '@sinonjs/fake-timers';

const FAKED = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate', 'Date', 'performance'];

/**
 * Runs `play` with clocks that move only when it waits. It is given `wait(seconds)`, and a stand-in for a test whose
 * teardowns run before the clocks are put back.
 */
export async function inVirtualTime(play) {
  const clock = FakeTimers.install({ now: Date.UTC(2030, 0, 1), toFake: FAKED, loopLimit: Infinity });
  const teardowns = [];
  try {
    return await play((seconds) => clock.tickAsync(seconds * 1000), { teardown: (each) => teardowns.push(each) });
  } finally {
    for (const each of teardowns) each();
    await clock.tickAsync(1);
    clock.uninstall();
  }
}
