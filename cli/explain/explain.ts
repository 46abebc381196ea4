import { formatAge } from '../../src/base/duration.js';
import { nameOf } from '../../src/base/text.js';
import { formatTime } from '../../src/base/time.js';
import { treeOf } from '../../src/features/teardown/teardown.js';
import { type Forecast, forecastOf } from '../../src/inspect/forecast.js';
import { holdsAround } from '../../src/inspect/restraints.js';
import { scopeIn } from '../../src/inspect/snapshot.js';
import { hasCode } from '../../src/kube/api/api-error.js';
import { fieldEquals } from '../../src/kube/api/client.js';
import { LABELS, NAME } from '../../src/model/names.js';
import { isPod, isTerminating, namespaceOf } from '../../src/model/objects.js';
import { type ClusterOptions, EXIT } from '../shared/options.js';
import { pasteable, print, printJson, table } from '../shared/output.js';
import { nameSubject, readAround, readSubject } from '../shared/subject.js';
import { explainGone } from './gone.js';
import { settingsOf } from './settings.js';
import { branchesOf, treeRows } from './tree.js';

const FORECASTS_SHOWN = 10;

export async function explain(options: ClusterOptions, words: readonly string[]): Promise<number> {
  const [reading, subject] = await nameSubject('explain', words.join('/'), options);
  const object = await readSubject(reading, subject).catch((error: unknown) => {
    if (hasCode(error, 403)) return error;
    throw error;
  });
  if (!object || object instanceof Error) return explainGone(reading, subject, options, object);
  const { installed } = reading;
  const [namespace, isNamespace] = [namespaceOf(object), object.kind === 'Namespace'];
  await readAround(reading, object);
  const shown = new Set([object, ...treeOf({ object }, reading.index)].map(({ uid }) => uid));
  const aboutIt = fieldEquals('involvedObject.uid', object.uid);
  const [pauses] = await Promise.all([
    reading.pauses(),
    reading.refusals(),
    // They only sharpen a cause.
    isPod(object) && object.startup && reading.events((each) => each === object, aboutIt, []),
    // What becomes of a pod that runs, or has ended, does not turn on its node while that exists.
    reading.nodes((pod) => (pod.startup !== undefined || isTerminating(pod)) && shown.has(pod.uid)),
    reading.createFailures(),
  ]);

  const snapshot = reading.snapshot();
  const scope = scopeIn(snapshot, object);
  const mode = scope.namespace ? scope.mode : 'unknown';
  const profile = scope.namespace?.labels?.[LABELS.profile];
  const [tree, settings] = [branchesOf(scope, reading.index), settingsOf(scope)];
  const forecasts = [...holdsAround(scope, snapshot, pauses), ...forecastOf(object, snapshot)];
  if (options.output === 'json') {
    const next = forecasts.map(({ at, text, command }) => ({
      at: at && formatTime(at),
      text,
      command: command && pasteable(command, options),
    }));
    const { service } = installed;
    printJson({
      object: nameOf(object),
      namespace,
      mode,
      profile,
      service,
      tree,
      settings,
      next,
      unread: reading.gaps,
    });
  } else {
    const rows = settings.map(({ key, value = 'unset', from, remark }) => [
      key,
      value,
      remark ? `${from} (${remark})` : from,
    ]);
    print(
      `${nameOf(object)}${isNamespace ? '' : ` in ${namespace}`} (mode: ${mode}${profile === undefined ? '' : `, profile: ${profile}`})`,
      '',
      ...table(treeRows(tree), '  '),
      '',
    );
    print(...table([['SETTING', 'VALUE', 'FROM'], ...rows], '  '), '', 'What happens next');
    for (const forecast of forecasts.slice(0, FORECASTS_SHOWN)) print(linesOf(forecast, snapshot.now, options));
    if (forecasts.length > FORECASTS_SHOWN)
      print(`  and ${forecasts.length - FORECASTS_SHOWN} more, which -o json lists`);
    if (['down', 'absent'].includes(installed.service))
      print('', `No ${NAME} is running, so it does nothing until one starts.`);
  }
  reading.noteGaps([...reading.gaps, ...reading.extraGaps]);
  return reading.isComplete ? EXIT.ok : EXIT.incomplete;
}

function linesOf({ at, text, command }: Forecast, now: number, options: ClusterOptions): string[] {
  const when = at === undefined ? '' : `${formatTime(at)} (${at > now ? `in ${formatAge(at - now)}` : 'due now'}): `;
  return [`  - ${when}${text}`, ...(command ? [`      ${pasteable(command, options)}`] : [])];
}
