// The profiles that the service is given, and which Namespace has which, from the manual.
import { MODE, nameOf, namespaceOf, overlapping, PREFIX, PROFILE } from './record.js';

const named = (name, settings) => ({ names: [`${name}-*`], mode: 'enforce', settings });

export const PROFILES = {
  brief: named('brief', { 'default-ttl': '5s' }),
  roomy: named('roomy', { 'default-ttl': '1h', brake: '1' }),
  preview: named('preview', { 'idle-ttl': '15s', sleep: '6s' }),
  passing: named('passing', { 'default-ttl': '1h', sleep: '6s' }),
  watched: { names: ['watched-*', '*-twin'], mode: 'audit', settings: { 'default-ttl': '5s', sleep: '1h' } },
};

/** After an upgrade, one gives more time, one less, and one is gone. */
export const UPGRADED_PROFILES = {
  brief: named('brief', { 'default-ttl': '1h' }),
  roomy: named('roomy', { 'default-ttl': '5s', brake: '1' }),
  preview: PROFILES.preview,
  watched: PROFILES.watched,
};

export function profileVerdicts(record, acts) {
  const decidedByOne = acts.filter(({ end }) => {
    const namespace = end?.view.at(-1);
    return namespace?.profile?.settings[end.key] && !(PREFIX + end.key in namespace.annotations);
  });
  const verdicts = [
    ...labelledAtBirth(record),
    ...unknownOnes(record),
    ...decidedByOne.map(() => ({ check: 'ends that one set' })),
    ...(namespaceOf(record).states.some(({ profile, madeAt }) => madeAt && profile === null)
      ? [{ check: 'namespaces that lost theirs' }]
      : []),
  ];
  return verdicts.map((verdict) => ({ subject: 'profiles', ...verdict }));
}

/** Admission fails open. */
const mayHaveMissed = (record, from, to) => overlapping(record.absences, from, to).length > 0;

function labelledAtBirth(record) {
  const { birth, name } = record;
  const fits = (pattern) => new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name);
  const matches = Object.entries(PROFILES).filter(([, { names }]) => names.some(fits));
  if (!birth || matches.length === 0 || mayHaveMissed(record, birth.from, birth.to)) return [];
  const [[profile, { mode }]] = matches;
  const isGiven = matches.length === 1 && !birth.mode && !birth.profile;
  const wanted = (isGiven ? [mode, profile] : [birth.mode, birth.profile]).join();
  const { labels } = namespaceOf(record).states[0];
  const found = [labels[MODE], labels[PROFILE]].join();
  return [
    {
      check: 'new namespaces with a matching name',
      fault: found !== wanted && `profile: ${name} got the labels ${found}, not ${wanted}`,
    },
  ];
}

function unknownOnes(record) {
  const life = namespaceOf(record);
  return record.requests
    .filter(({ profile, from, to }) => profile && !(profile in PROFILES) && !mayHaveMissed(record, from, to))
    .map(({ profile, version }) => {
      const wasThere = life.states.some((state) => !(state.version >= version) && state.labels[PROFILE] === profile);
      const isAccepted =
        version > 0 &&
        !wasThere &&
        !record.requests.some((each) => each.version === version && mayHaveMissed(record, each.from, each.to));
      return {
        check: 'unknown ones',
        fault: isAccepted && `profile: ${nameOf(life)} was given the unknown ${profile}`,
      };
    });
}
