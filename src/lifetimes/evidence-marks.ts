// The marks that store evidence. Each is signed, so that none that is forged or copied moves a clock past a ceiling.
import { sleepOn } from '../model/asleep.js';
import type { Deploy, Evidence, Life, Outage, Sample, Session } from '../model/evidence.js';
import type { Entries } from '../model/metadata-edit.js';
import { MARKS } from '../model/names.js';
import type { KubeObject } from '../model/objects.js';
import { fits, isAmount, isText, isTrue, optional, readMark, type Shape } from '../model/signed-marks.js';

const SESSION: Shape<Session> = { at: isAmount, pod: isText };
const DEPLOY: Shape<Deploy> = { at: isAmount, what: isText, digest: optional(isAmount) };
const SAMPLE: Shape<Sample> = {
  readAt: isAmount,
  measuredAt: isAmount,
  cpuSeconds: isAmount,
  logBytes: isAmount,
  open: isAmount,
  begun: isAmount,
};
const LIFE: Shape<Life> = {
  at: optional(isAmount),
  sign: optional(isText),
  hadClient: optional(isTrue),
  mayBeUsed: optional(isTrue),
  unseenUntil: optional(isAmount),
  sample: optional((value) => fits(value, SAMPLE)),
  aloneSince: optional(isAmount),
  stillSince: optional(isAmount),
  unread: optional(isText),
};

export function sessionOn(object: KubeObject, key?: string): Session | undefined {
  return readMark(object, MARKS.lastSession, SESSION, key);
}

export function deployOn(object: KubeObject, key?: string): Deploy | undefined {
  return withSession(readMark(object, MARKS.lastDeploy, DEPLOY, key), sessionOn(object, key));
}

export function lifeOn(run: KubeObject, key?: string): Life {
  return usedIn(readMark(run, MARKS.life, LIFE, key) ?? {}, sessionOn(run, key));
}

export function withSession<T extends Deploy | undefined>(deploy: T, session: Session | undefined): T {
  if (!deploy || !session || session.at <= deploy.at) return deploy;
  return { ...deploy, at: session.at, what: describeSession(session) };
}

export function usedIn(life: Life, session: Session | undefined): Life {
  if (!session) return life;
  if (session.at <= (life.at ?? 0)) return { ...life, hadClient: true };
  const aloneSince = (life.aloneSince ?? 0) > session.at ? life.aloneSince : undefined;
  return { ...life, at: session.at, sign: describeSession(session), hadClient: true, aloneSince };
}

/** The edit that keeps the commands from taking its word. */
export function withoutForgedSession(object: KubeObject, key: string): Entries {
  return object.annotations?.[MARKS.lastSession] !== undefined && !sessionOn(object, key)
    ? { [MARKS.lastSession]: undefined }
    : {};
}

/** For those that have no key, and take the marks' word. */
export function evidenceInMarks(outages: readonly Outage[] = []): Evidence {
  return {
    outages,
    lifeOf: (run) => lifeOn(run),
    deployOf: (object) => deployOn(object),
    asleepSince: (object) => sleepOn(object)?.since,
  };
}

function describeSession({ pod }: Session): string {
  return `an attach, exec or port-forward to pod/${pod} began`;
}
