import { deepStrictEqual, doesNotMatch, equal, ok } from 'node:assert/strict';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { formatDuration, parseDuration } from '#dist/src/base/duration.js';
import { printable, shorten } from '#dist/src/base/text.js';
import { applyEdit, patchFor } from '#dist/src/model/metadata-edit.js';
import { parseOwner } from '#dist/src/model/owner-name.js';
import { SETTINGS } from '#dist/src/model/settings.js';
import { trim } from '#dist/src/model/trim.js';
import { HOSTILE_TEXTS } from '../../support/arbitrary-reviews.js';
import { run } from '../../support/programs.js';

const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/u;
const PIECES = ['1', '0', '.', ',', ' ', 'h', 'M', 'and ', '-', '/', 'deploy', 'a', '2030-02-30', 'T', '24:00', 'Z'];
const texts = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom(...PIECES, ...HOSTILE_TEXTS) }),
);

function property(words, ...parts) {
  t.test(words, (t) => {
    t.doesNotThrow(() => fc.assert(fc.property(...parts), { seed: 1, numRuns: 2000 }));
    t.end();
  });
}

property('any text gives each setting a value or a printable problem', texts, (text) => {
  for (const { parse } of Object.values(SETTINGS)) {
    const { value, problem } = parse(text);
    ok((value === undefined) !== (problem === undefined));
    ok(!Number.isNaN(value));
    doesNotMatch(problem ?? '', UNPRINTABLE);
  }
});

// A pattern that backtracks would not return from these, and the file would run into its time limit.
t.test('the longest annotation does not hang a parser', async (t) => {
  for (const piece of [...PIECES, '1 ', '1h ', 'a-', 'a.']) {
    for (const length of [96, 248, 256 * 1024]) {
      const long = piece.repeat(length / piece.length);
      const refused = Object.values(SETTINGS).every(
        (each) => each.parse(`${long}!`).problem ?? each === SETTINGS.contact,
      );
      t.ok(refused && parseOwner(`job/${long}!`).problem, `${length} of ${JSON.stringify(piece)}`);
    }
  }
});

property('a duration reads back as it was written', fc.integer({ min: 1, max: 3e11 }), (milliseconds) => {
  equal(parseDuration(formatDuration(milliseconds)).value, milliseconds);
});

property("an owner's name needs no escaping in a URL", texts, (text) => {
  const name = parseOwner(`job/${text}`).value?.name ?? 'refused';
  equal(new URL(`https://host/jobs/${name}`).pathname, `/jobs/${encodeURIComponent(name)}`);
});

property(
  'printable text holds no control character, also when shortened',
  texts,
  fc.integer({ min: 4, max: 20 }),
  (text, length) => {
    doesNotMatch(shorten(printable(text), length), UNPRINTABLE);
    ok(shorten(text, length).length <= length);
  },
);

const keys = fc.constantFrom(...['a', 'b', ...HOSTILE_TEXTS].map((key) => `kube-tether.io/${key}`));
const names = fc.shuffledSubarray(['a', 'b', 'c', 'd']);
const owners = names.map((uids) => uids.map((uid) => ({ uid })));
const partial = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const entries = (values) => fc.dictionary(keys, values, { noNullPrototype: true });
const metadata = partial({
  labels: entries(texts),
  annotations: entries(texts),
  finalizers: names,
  ownerReferences: owners,
});
const changes = entries(fc.option(texts, { nil: undefined }));
const edits = partial({ labels: changes, annotations: changes, addFinalizers: names, addOwners: owners });
const removals = partial({ removeFinalizers: names, removeOwners: names });

property('a patch makes its edit, whatever the keys', metadata, edits, removals, (metadata, edit, removal) => {
  const before = trim('ConfigMap', { metadata });
  for (const each of [edit, removal]) {
    const after = trim(
      'ConfigMap',
      jsonPatch.applyPatch({ metadata }, patchFor(before, each), true, false).newDocument,
    );
    deepStrictEqual(after, applyEdit(before, each));
    deepStrictEqual(patchFor(after, each), []);
  }
});

t.test('a log line is one line of JSON that cannot drive a terminal, and reads back as it was', async (t) => {
  const script = `
    import { createLogger } from ${JSON.stringify(import.meta.resolve('#dist/src/telemetry/logger.js'))};
    const log = createLogger('info');
    for (const text of ${JSON.stringify(HOSTILE_TEXTS)}) log.info({ user: text }, text);`;
  const { stdout } = await run(process.execPath, ['--input-type=module'], { input: script, env: {} });
  const lines = stdout.trimEnd().split('\n');
  t.notMatch(lines.join(''), UNPRINTABLE);
  t.same(
    lines.map((line) => JSON.parse(line)).map(({ user, msg }) => [user, msg]),
    HOSTILE_TEXTS.map((text) => [text, text]),
  );
});
