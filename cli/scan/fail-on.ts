import { Option } from 'commander';
import { UserError } from '../../src/base/errors.js';
import { alternatives, quote } from '../../src/base/text.js';
import { type Leak, LEAKS } from '../../src/inspect/findings.js';

export function failOnOption(): Option {
  return new Option(
    '--fail-on <kinds>',
    'as --exit-code, and for these kinds of finding too, or all; may be repeated',
  ).argParser((typed: string, earlier: readonly Leak[] | undefined) => [...(earlier ?? []), ...leaksIn(typed)]);
}

function leaksIn(typed: string): Leak[] {
  const words = typed.split(/[\s,]+/).filter(Boolean);
  return (words.length > 0 ? words : ['']).flatMap((word) => {
    const leaks = LEAKS.filter((leak) => [leak, 'all'].includes(word.toLowerCase()));
    if (leaks.length > 0) return leaks;
    throw new UserError(`--fail-on: ${quote(word)} is not a kind of finding. Use ${alternatives([...LEAKS, 'all'])}.`);
  });
}
