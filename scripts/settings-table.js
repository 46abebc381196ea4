// Writes the table in docs/settings.md from the one in the code.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format } from 'prettier';
import { OTHER_KINDS, PARENT_KINDS } from '#dist/src/model/kinds.js';
import { SETTINGS } from '#dist/src/model/settings.js';

export const SETTINGS_DOC = new URL('../docs/settings.md', import.meta.url);

function describeKinds(kinds) {
  let names = kinds.map((kind) => (kind === 'named' ? '[named kinds](any-kind.md)' : kind));
  for (const [group, members] of Object.entries({ parents: PARENT_KINDS, 'other kinds': OTHER_KINDS })) {
    if (members.every((kind) => kinds.includes(kind)))
      names = names.map((kind) => (members.includes(kind) ? group : kind));
  }
  return [...new Set(names)].join(', ');
}

export function settingsTable() {
  const rows = Object.entries(SETTINGS).map(
    ([key, { default: fallback, meaning, accepted, kinds, needsDeleteRight }]) => [
      `\`${key}\`${needsDeleteRight ? ' †' : ''}`,
      fallback ? `\`${fallback}\`` : 'unset',
      meaning,
      // The page says once what a duration looks like.
      accepted.replace(/(?<=a duration) such as 90s.*? or 2d/, ''),
      describeKinds(kinds),
    ],
  );
  const table = [['Key', 'Default', 'Meaning', 'Takes', 'Set on'], Array(5).fill('---'), ...rows];
  return format(table.map((cells) => `| ${cells.join(' | ')} |`).join('\n'), { parser: 'markdown' });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const table = await settingsTable();
  writeFileSync(
    SETTINGS_DOC,
    readFileSync(SETTINGS_DOC, 'utf8').replace(/^\| Key .*\n(\|.*\n)*/m, () => table),
  );
}
