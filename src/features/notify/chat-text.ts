// Chat tools differ in their markup, so users' text is made inert for all of them at once.
import { NEVER } from '../../base/duration.js';
import { formatTime } from '../../base/time.js';
import { describeFate } from '../../model/plan-text.js';
import type { News } from './news.js';

/** It shows as nothing, and no mention or link reaches across it. */
const BREAK = '\u200b';
const ENTITIES: Partial<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': "'" };
const ADDRESS = /^[a-z\d][\w.+-]*@[a-z\d-]+(\.[a-z\d-]+)+$/i;

/** For the inside of a code span. A plain mail address stays whole, so that it can be copied. */
export function inert(text: string): string {
  if (ADDRESS.test(text)) return text;
  return text.replace(/[@#~.:\]]/g, `$&${BREAK}`).replace(/[&<>`]/g, (character) => ENTITIES[character] ?? '');
}

/** One line, in our own words. A command is left out if a name in it is not inert as it stands. */
export function chatLine({ namespace, object, event, at, next, contact, advice }: News): string {
  const where = object === `namespace/${namespace}` ? '' : ` in \`${namespace}\``;
  const fate = next && next.at < NEVER ? describeFate(next) : undefined;
  const what = {
    notice: `will be ${fate ?? ''}`,
    sleep: `fell asleep at ${formatTime(at)}${fate ? `, and will be ${fate}` : ''}`,
    brake: 'is held by the brake. Correct the setting that was changed, or run `tether approve`',
    delete: `was deleted at ${formatTime(at)}`,
  }[event];
  const isPlain = advice?.split(' ').every((word) => /^[\w/-]+$|^kube-tether\.io\/keep-until=[\d-]+$/.test(word));
  const command = advice && (isPlain ? `\`${advice}\`` : 'see `tether explain`');
  return [
    `\`${inert(object)}\`${where} ${what}.`,
    contact && `Contact: \`${inert(contact)}\`.`,
    command && `To ${event === 'sleep' ? 'wake' : 'keep'} it: ${command}`,
  ]
    .filter(Boolean)
    .join(' ');
}
