import { NEVER } from '../../base/duration.js';
import { count } from '../../base/text.js';
import { formatTime } from '../../base/time.js';
import { NAME } from '../../model/names.js';
import { chatLine } from './chat-text.js';
import type { News } from './news.js';

export const MOST_ITEMS = { inAll: 1000, inOne: 100 };
/** Chat tools cut a message off at a few thousand characters. */
const MAX_LINES_LENGTH = 3500;

/** Those that call for a person come first. */
const NOUNS: Record<News['event'], (amount: number) => string> = {
  brake: (amount) => `${amount} held by the brake`,
  notice: (amount) => count(amount, 'notice'),
  sleep: (amount) => `${amount} asleep`,
  delete: (amount) => `${amount} deleted`,
};
const EVENTS = Object.keys(NOUNS) as News['event'][];

/** By event: how many there was no room for. */
export type Omitted = Partial<Record<News['event'], number>>;

/** The body for `--notify-url`. */
export function digestOf(news: readonly News[], omitted: Omitted): { text: string; items: object[]; omitted: number } {
  const amounts = EVENTS.map((event) => news.filter((each) => each.event === event).length + (omitted[event] ?? 0));
  const total = amounts.reduce((sum, amount) => sum + amount);
  const summary = EVENTS.flatMap((event, at) => (amounts[at] ? NOUNS[event](amounts[at]) : []));
  // Of one object, only the last still holds.
  const latest = [...new Map(news.toSorted((a, b) => a.at - b.at).map((each) => [each.uid, each])).values()];
  const lines: string[] = [];
  let length = 0;
  for (const each of latest.toSorted((a, b) => EVENTS.indexOf(a.event) - EVENTS.indexOf(b.event))) {
    const line = `- ${chatLine(each)}`;
    if ((length += line.length + 1) > MAX_LINES_LENGTH) break;
    lines.push(line);
  }
  const rest = total - news.length + latest.length - lines.length;
  const see = `${lines.length > 0 ? `And ${rest} more: see` : 'See'} \`tether plan\` and \`tether history -A\`.`;
  return {
    text: [`${NAME}: ${summary.join(', ')}`, ...lines, ...(rest > 0 ? [see] : [])].join('\n'),
    items: news.map(({ namespace, object, event, at, next, contact, message }) => ({
      namespace,
      object,
      event,
      at: formatTime(at),
      endsAt: next && next.at < NEVER ? formatTime(next.at) : undefined,
      contact,
      message,
    })),
    omitted: total - news.length,
  };
}
