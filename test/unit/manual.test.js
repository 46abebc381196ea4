import { existsSync } from 'node:fs';
import t from 'tap';
import { committedManifest, objectsIn } from '../support/manifests.js';
import { blocksIn, headingsIn, page, PAGES, read, ROOT } from '../support/manual.js';

const linksIn = (path) =>
  [...read(path).matchAll(/\]\(([^)]+)\)/g)]
    .map(([, link]) => new URL(link, new URL(path, ROOT)))
    .filter(({ protocol }) => protocol === 'file:');

const anchorOf = (heading) => `#${heading.toLowerCase().replace(/[^\w -]/g, '')}`.replaceAll(' ', '-');
const isBroken = (url) => !existsSync(url) || (url.hash && !headingsIn(read(url)).map(anchorOf).includes(url.hash));

t.test('every link leads to its file and heading', async (t) => {
  for (const path of [...PAGES, 'CHANGELOG.md', 'CONTRIBUTING.md', 'SECURITY.md']) {
    t.same(linksIn(path).filter(isBroken).map(String), [], path);
  }
});

t.test('the README leads to every page', async (t) => {
  const linked = linksIn('README.md').map(({ href }) => href.slice(ROOT.href.length));
  t.same(
    PAGES.filter((path) => !linked.includes(path)),
    ['README.md'],
  );
});

t.test('each alert has its entry, and a runbook_url that leads there', async (t) => {
  const { rules } = objectsIn(committedManifest('chart/files/alerts.yaml'))[0].groups[0];
  t.strictSame(
    rules.map(({ alert, annotations }) => [alert, annotations.runbook_url]),
    headingsIn(page('alerts'), '##').map((heading) => [heading, `docs/alerts.md${anchorOf(heading)}`]),
  );
});

t.test('the manual stays short, and the emergency page fits one screen', async (t) => {
  const words = PAGES.flatMap((path) => read(path).match(/\S+/g)).length;
  t.ok(words <= 28_000, `${words} words`);
  t.ok(page('emergency').split('\n').length <= 40);
});

t.test('a command that selects pods for their logs asks for all lines, since kubectl then gives ten', async (t) => {
  const commands = PAGES.flatMap((path) => read(path).match(/kubectl logs [^`\n]*(-l|--selector)\b[^`\n]*/g) ?? []);
  t.ok(commands.length > 0);
  t.same(
    commands.filter((command) => !command.includes('--tail=-1')),
    [],
  );
});

const skipsAudit = (block) => block.includes('mode=audit') && block.includes('mode=enforce');

t.test('no block of the manual goes from audit to enforce in one paste, or skips a question', async (t) => {
  for (const path of PAGES) {
    t.same(
      blocksIn(read(path)).filter((block) => skipsAudit(block) || block.includes('--yes')),
      [],
      path,
    );
  }
});

t.test('nor does one that Helm prints after the install', async (t) => {
  const blocks = read('manifests/chart/templates/NOTES.txt').split('\n\n');
  t.ok(blocks.some((block) => block.includes('mode=audit')));
  t.same(blocks.filter(skipsAudit), []);
});
