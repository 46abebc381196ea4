// `npm run manifests`: writes the files in manifests/ that follow from the chart and the code.
import { writeFileSync } from 'node:fs';
import { VERSION } from '#dist/cli/shared/version.js';
import { PROFILE_KEYS } from '#dist/src/model/profile-values.js';
import { CAPPED_KEYS, hasFlag, SETTING_KEYS } from '#dist/src/model/settings.js';
import { clientProgram } from '../test/support/clients.js';
import { committedManifest, MANIFESTS, plainManifest, webhooksManifest } from '../test/support/manifests.js';

const rewrite = (name, edit) => writeFileSync(MANIFESTS + name, edit(committedManifest(name)));

rewrite('chart/Chart.yaml', (text) => text.replace(/^(version|appVersion): .*/gm, `$1: ${VERSION}`));

const defines = Object.entries({ settingKeys: SETTING_KEYS, cappedKeys: CAPPED_KEYS, profileKeys: PROFILE_KEYS }).map(
  ([name, keys]) => `{{- define "kube-tether.${name}" }}${keys.join(' ')}{{ end }}\n`,
);
writeFileSync(
  `${MANIFESTS}chart/templates/_settings.tpl`,
  `{{/* Written by \`npm run manifests\`, from the table of settings. */}}\n${defines.join('')}`,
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
