// `npm run manifests`: writes the files in manifests/ that follow from the chart and the code.
import { writeFileSync } from 'node:fs';
import { CAPPED_KEYS, hasFlag, SETTING_KEYS } from '#dist/src/model/settings.js';
import { clientProgram } from '../test/support/programs.js';
import { committedManifest, MANIFESTS, plainManifest, webhooksManifest } from '../test/support/manifests.js';

const rewrite = (name, edit) => writeFileSync(MANIFESTS + name, edit(committedManifest(name)));

rewrite('chart/templates/_flags.tpl', (text) =>
  text.replace(/(?<=\$keys := list ).*(?= \}\})/, CAPPED_KEYS.map((key) => `"${key}"`).join(' ')),
);
rewrite('chart/values.schema.json', (text) => {
  const known = JSON.parse(text).properties.settings.properties;
  const added = SETTING_KEYS.filter((key) => hasFlag(key) && CAPPED_KEYS.includes(key) && !known[key]);
  return text.replace(
    /^.*"expiry-notice".*\n/m,
    (line) => added.map((key) => line.replace('expiry-notice', key)).join('') + line,
  );
});
writeFileSync(`${MANIFESTS}kube-tether.yaml`, await plainManifest(await clientProgram('helm')));
writeFileSync(`${MANIFESTS}webhooks.yaml`, webhooksManifest());
