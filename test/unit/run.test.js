import { join } from 'node:path';
import t from 'tap';
import { CHECKOUT, run } from '../support/programs.js';

const printing = (result, name) => `console.log('TAP version 14\\n${result} 1 - ${name}\\n1..1');`;

t.test('each file is reported under its own name, and a failure is repeated at the end', async (t) => {
  const files = {
    'a.js': `${printing('not ok', 'in a')} process.exitCode = 1;`,
    'b.js': printing('ok', 'in b'),
    'c.js': printing('ok', 'in c'),
  };
  const args = [join(CHECKOUT, 'test/run.js'), ...Object.keys(files)];
  const { code, stdout, stderr } = await run(process.execPath, args, { cwd: t.testdir(files), env: {} });
  t.equal(code, 1);
  t.same(stdout.match(/(?<=ok 1 - )in \w/g), ['in a', 'in b', 'in c']);
  t.same(stdout.match(/(?<=^# Subtest: ).*/gm), Object.keys(files));
  t.equal(stderr, '\nFAILED: a.js (1)\nnot ok 1 - in a\n');
});
