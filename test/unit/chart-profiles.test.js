import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import t from 'tap';
import { profilesInFile } from '#dist/cli/plan/profiles.js';
import { addServeOptions, kindEntriesOf } from '#dist/cli/shared/serve-options.js';
import { PROFILE_KEYS } from '#dist/src/model/profile-values.js';
import { CAPPED_KEYS, SETTING_KEYS } from '#dist/src/model/settings.js';
import { committedManifest, objectsIn, templateArgs } from '../support/manifests.js';
import { clientProgram } from '../support/clients.js';
import { run } from '../support/programs.js';
import { tether } from '../support/tether.js';

t.setTimeout(600_000);
const file = join(t.testdir(), 'values.yaml');

function planned(values) {
  writeFileSync(file, values);
  return profilesInFile(file);
}

const GOOD = [
  committedManifest('examples/values-profiles.yaml'),
  'profiles:',
  'profiles: {gone: null, bare: {}, 7: {settings: null}}',
  'profiles: {a: {names: "pr-*, ci-*", mode: " Audit", settings: {idle-ttl: " 3 days", job-ttl: "", ttl: never}}}',
  'profiles: {a: {settings: {brake: 1000000, contact: "$(HOME) <a@example.com>", finished-owners: [Pod, wf]}}}',
  '\ufeffprofiles:\r\n  a: &a\r\n    settings: {ttl: 1h}\r\n  b:\r\n    <<: *a\r\n',
];

const BAD = [
  ['{settings: {idle-ttl: 3}}', /idle-ttl: "3" is not valid.* unit/],
  ['{settings: {ttl: "2030-01-01"}}', /ttl: "2030-01-01" is not valid/],
  ['{settings: {idleTtl: 3d}}', /takes no "idleTtl".*idle-ttl/],
  ['{settings: {owner: deploy/web}}', /takes no "owner"/],
  ['{settings: {sleep: never}}', /sleep: "never" is not valid/],
  ['{settings: {ceilings: "ttl=never"}}', /ceilings.*never/],
  ['{settings: {default-ttl: {pods: 1d}}}', /default-ttl is not valid: it is no text/],
  ['{settings: [idle-ttl]}', /settings is no map/],
  ['{idle-ttl: 3d}', /takes no "idle-ttl". Put it under settings/],
  ['{name: [pr-*]}', /takes no "name"/],
  ['{names: ["pr-.*"], mode: audit}', /"pr-\.\*" is not valid: no Namespace has such a name/],
  ['{names: [PR-*], mode: audit}', /"PR-\*" is not valid/],
  ['{names: [pr-*]}', /needs a mode/],
  ['{names: [pr-*], mode: off}', /mode: "(off|false)" is not valid.*audit or enforce/],
  ['{mode: enforce}', /has a mode and no names/],
  ['3d', /is no map/],
];

for (const name of ['helm', 'helm3']) {
  const helm = await clientProgram(name);
  const render = (input) => run(helm, [...templateArgs(), '--set=image.repository=x', '--values=-'], { input });

  t.test(`${name}: the server gets the profiles that plan reads from the same file`, async (t) => {
    for (const values of GOOD) {
      const objects = objectsIn((await render(values)).stdout);
      const find = (kind) => objects.find((each) => each.kind === kind);
      // As the kubelet does.
      const args = find('Deployment').spec.template.spec.containers[0].args.map((arg) =>
        arg.replace(/\$\$|\$\(\w+\)/g, (text) => (text === '$$' ? '$' : '')),
      );
      const options = addServeOptions(new Command()).parse(args.slice(1), { from: 'user' }).opts();
      const meant = (profiles = []) => JSON.stringify(profiles).replace('"false"', '"off"');
      t.equal(meant(options.profiles), meant(planned(values)));

      const mayDelete = ({ resources, verbs }) => resources.includes('namespaces') && verbs.includes('delete');
      const isNamed = kindEntriesOf({ profiles: options.profiles }).length > 0;
      t.equal(
        find('ClusterRole').rules.some(mayDelete),
        isNamed,
        'and the right to delete Namespaces if one ends them',
      );
    }
  });

  t.test(`${name}: a bad profile stops it by name and cause`, async (t) => {
    for (const [profile, cause] of BAD) {
      const { code, stderr } = await render(`profiles: {preview: ${profile}}`);
      t.match({ code, stderr, name: stderr }, { code: 1, stderr: cause, name: 'profiles.preview' }, profile);
    }
    t.match((await render('profiles: {"a b": {}}')).stderr, '"a b" is not valid');
    const unread = '{kubelet: {readSessions: false}, profiles: {a: {settings: {detached-ttl: 1h}}}}';
    t.match((await render(unread)).stderr, 'profiles.a.settings.detached-ttl needs kubelet.readSessions');
  });
}

t.test('and so it stops plan and serve', async (t) => {
  for (const [profile, cause] of BAD) {
    const message = new RegExp(`the profile preview.*${cause.source}`);
    t.throws(() => planned(`profiles: {preview: ${profile}}`), { message }, profile);
  }
  for (const values of ['', 'settings: {sleep: 4d}']) t.throws(() => planned(values), /holds no profiles/);
  t.match(planned('{"a": {"settings": {"sleep": "4d"}}}'), [{ name: 'a' }], 'a file may hold only what serve takes');
  t.throws(() => planned('profiles: {a: {names: [*-dev]}}'), /cannot be read/);
  t.match(await tether(['serve', '--profiles={"preview":{"settings":{"sleep":"4"}}}']), {
    code: 1,
    stderr: /^error: --profiles: the profile preview: sleep: "4" is not valid: the number 4 has no unit/,
  });
  t.match(await tether(['serve'], { TETHER_PROFILES: 'values.yaml' }), {
    code: 1,
    stderr: /TETHER_PROFILES.*no JSON object/,
  });
});

t.test("the chart's lists of settings are the table's; if not, run npm run manifests", async (t) => {
  const lists = committedManifest('chart/templates/_settings.tpl').match(/(?<=" }}).*(?={{ end)/g);
  t.same(
    lists,
    [SETTING_KEYS, CAPPED_KEYS, PROFILE_KEYS].map((keys) => keys.join(' ')),
  );
});

t.test('the policy sees each write that the rights allow, whatever kinds are named', async (t) => {
  const input = { lifetimeKinds: ['ns', 'secrets', 'pvc'], parentKinds: ['rollouts.argoproj.io'] };
  const args = [...templateArgs(), '--no-hooks', '--set=image.repository=x', '--values=-'];
  const objects = objectsIn((await run(await clientProgram('helm'), args, { input })).stdout);
  const OPERATIONS = {
    create: 'CREATE',
    patch: 'UPDATE',
    update: 'UPDATE',
    delete: 'DELETE',
    deletecollection: 'DELETE',
  };
  const writesIn = (rules) =>
    rules.flatMap(({ apiGroups, resources, verbs, operations = verbs.flatMap((verb) => OPERATIONS[verb] ?? []) }) =>
      apiGroups.flatMap((group) =>
        resources.flatMap((each) => operations.map((operation) => `${operation} ${group}/${each}`)),
      ),
    );
  const granted = writesIn(objects.flatMap(({ rules = [] }) => rules));
  const seen = writesIn(objects.find(({ spec }) => spec?.matchConstraints).spec.matchConstraints.resourceRules);
  t.same(
    granted.filter((write) => !seen.includes(write)),
    ['CREATE /events', 'CREATE authorization.k8s.io/subjectaccessreviews', 'CREATE /serviceaccounts/token'],
  );
});
