import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Workspace } from '#dist/sandbox/workspace.js';
import { CHECKOUT } from './programs.js';

/** Each edit is a file of the build, text that stands in it exactly once, and what takes its place. */
export const PLANTED_BUGS = {
  'no-preconditions': [
    ['src/engine/actions.js', '{ uid: object.uid, resourceVersion: object.resourceVersion }', '{ uid: object.uid }'],
    ['src/engine/actions.js', '{ uid, resourceVersion }, ...change', '{ uid }, ...change'],
    ['src/kube/edit-metadata.js', '[sameVersion, ', '['],
  ],
  'no-owner-check': [['webhooks/rules/teardown.js', '!needsOwnerCheck(admission)', 'true']],
  // The release then rests on the cache alone, and waits for nothing that may be in flight.
  'no-wait-for-creates': [
    ['src/features/teardown/controller/in-flight-creates.js', 'return createsEndAt(', 'return 0 && createsEndAt('],
    [
      'src/features/teardown/controller/in-flight-creates.js',
      'return this.#lists.read(namespace, childKind',
      'return this.#context.cache.index ?? this.#lists.read(namespace, childKind',
    ],
  ],
  'no-pause': [['src/controllers.js', 'new PauseGuard(context, wake),', '']],
  'no-brake': [
    [
      'src/features/brake/controller/brake-guard.js',
      'because = this.#brake.excessOver(scope);',
      'because = undefined;',
    ],
  ],
  'no-keep-until': [['src/lifetimes/end.js', 'latestKeepOver(scope, facts.index, allowanceOf)', '{ until: 0 }']],
  'short-notice': [
    ['src/lifetimes/notice.js', 'beyond } : asLongAsItsAge;', 'beyond } : { from: now, to: now + 1000 };'],
  ],
  'trusted-marks': [['src/lifetimes/mark.js', '(key && text', '(false && text']],
  'no-notice-at-first-sight': [['src/lifetimes/notice.js', 'isLive(object) ? asLongAsItsAge.to : 0', 'now']],
  'no-overstay': [['src/lifetimes/controller.js', 'lastLeader?.bulletin.overstays?.[uid]', 'undefined']],
  'brake-past-ceiling': [['src/lifetimes/end.js', 'Math.max(change?.bound ?? 0, bound)', 'NEVER']],
  'trusted-evidence': [['src/model/signed-marks.js', 'key && text', 'false && text']],
  'lost-keep-is-no-change': [
    ['src/lifetimes/notice.js', 'dueUnder(old, oldFrom)', 'dueUnder({ ...old, keep: own.keep }, oldFrom)'],
    ['src/lifetimes/notice.js', 'deleteUnder(old, oldFrom', 'deleteUnder({ ...old, keep: own.keep }, oldFrom'],
  ],
  'brake-counts-turnover': [
    ['src/lifetimes/notice.js', '{ terms, firstEnd: end,', '{ terms, change: { at: now, bound: NEVER, terms: {} },'],
  ],
  'no-sleep': [['src/lifetimes/sleep.js', 'canSleep(scope.object) ? sleepIn(scope) : 0', '0']],
  'pods-admitted-in-sleep': [['webhooks/rules/sleep.js', 'cached.length === 0 ||', 'true ||']],
  'no-waking': [['src/lifetimes/sleep.js', 'sleepy.some(isDue) ? since : undefined', 'since']],
  'no-profile-by-name': [['src/features/profiles/labels.js', 'old || isLabelled ||', 'true ||']],
  'profile-outranks-annotation': [
    ['src/model/scope.js', '(annotatedText(object, key) ?? (object', '(given ?? annotatedText(object, key) ?? (object'],
  ],
  'lifetimes-without-profile': [['src/lifetimes/end.js', 'missingProfileOf(scope.namespace) !== undefined', 'false']],
  'deletes-fail-open': [
    ['webhooks/configurations.js', 'beginsTeardown(namespace)), ...failsClosed', 'beginsTeardown(namespace))'],
  ],
  'outage-is-idleness': [['src/features/ttl/idle-ttl.js', 'span, facts.outages,', 'span, [],']],
  'no-list-after-restore': [['src/kube/cache/list-watch.js', 'resourceVersion !== undefined && !endedWell', 'false']],
  'no-notice-at-jump': [['src/lifetimes/notice.js', 'if (jumpedMs)', 'if (false)']],
};

/** A copy of the build with these mechanisms switched off, for the length of test `t`. Gives `main` for `startService`. */
export function plantBug(t, ...names) {
  const unknown = names.find((name) => !Object.hasOwn(PLANTED_BUGS, name));
  if (unknown) throw new Error(`${unknown} is not a planted bug; there are ${Object.keys(PLANTED_BUGS).join(', ')}`);
  const workspace = new Workspace('tether-planted-');
  t.teardown(() => workspace.close());
  const dist = join(workspace.dir, 'dist');
  cpSync(join(CHECKOUT, 'dist'), dist, { recursive: true });
  for (const shared of ['package.json', 'node_modules'])
    symlinkSync(join(CHECKOUT, shared), join(workspace.dir, shared));

  for (const [file, original, planted] of names.flatMap((name) => PLANTED_BUGS[name])) {
    const parts = readFileSync(join(dist, file), 'utf8').split(original);
    if (parts.length !== 2) {
      throw new Error(`cannot plant ${names}: dist/${file} has "${original}" ${parts.length - 1} times, not once`);
    }
    writeFileSync(join(dist, file), parts.join(planted));
  }
  return join(dist, 'cli/main.js');
}
