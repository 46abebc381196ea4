import { type Command, Option } from 'commander';
import { HOUR } from '../../src/base/duration.js';
import { UserError } from '../../src/base/errors.js';
import { alternatives, nearestTo, quote } from '../../src/base/text.js';
import type { Entries } from '../../src/model/metadata-edit.js';
import { PREFIX } from '../../src/model/names.js';
import { appliesOnceNamed, describeBadValue, KEYS, SETTING_KEYS, SETTINGS } from '../../src/model/settings.js';
import { DURATION, formOption, readValue, selectorOption } from '../shared/options.js';
import type { Selection } from '../shared/selection.js';
import { addDecidingOptions, type ServeOptions } from '../shared/serve-options.js';

export interface PlanOptions extends Selection, Omit<Partial<ServeOptions>, 'namespace'> {
  readonly set?: Entries;
  readonly profile?: string;
  readonly within: number;
  readonly exitCode?: boolean;
}

export function addPlanOptions(command: Command): Command {
  return addDecidingOptions(
    command
      .option('-A, --all-namespaces', 'plan for every namespace, as is the default')
      .addOption(selectorOption())
      .addOption(
        new Option('--set <key=value>', 'as if each namespace had this annotation; may be repeated').argParser(
          addSetting,
        ),
      )
      .option('--profiles <file>', "a values file whose profiles replace the installed server's")
      .option('--profile <name>', 'as if the namespace, or else those that it matches, had this profile')
      .addOption(formOption('--within <duration>', 'how far to look ahead', DURATION).default(24 * HOUR, '24h'))
      .option('--exit-code', 'exit with 3 if anything would be done'),
  );
}

function addSetting(typed: string, earlier: Entries | undefined): Entries {
  const keys = SETTING_KEYS.filter(
    (key) => SETTINGS[key].kinds.includes('Namespace') || appliesOnceNamed(key, 'Namespace'),
  );
  const [, name, text] = /^([^=]*)=(.*)$/s.exec(typed) ?? [];
  if (name === undefined || text === undefined) {
    throw new UserError(describeBadValue('--set', typed, 'it has no =', 'KEY=VALUE, such as scratch-ttl=8h'));
  }
  const word = name.trim().toLowerCase().replace(PREFIX, '');
  const key = keys.find((each) => each === word);
  if (!key) {
    const nearest = nearestTo(word, keys);
    const hint = nearest ? `Did you mean ${nearest}?` : `Use ${alternatives(keys)}.`;
    throw new UserError(`--set: ${quote(name)} is not a setting of a Namespace. ${hint}`);
  }
  readValue(SETTINGS[key], text, `--set ${key}`);
  return { ...earlier, [KEYS[key]]: text };
}
