import { MINUTE } from '../../base/duration.js';
import { chatLine } from './chat-text.js';
import type { News } from './news.js';

export const MOST_ALERTS = { inAll: 5000, inOne: 100 };
export const RESEND_EVERY_MS = MINUTE;
/** An alert that no leader renews ends by itself. */
const VALID_FOR_MS = 5 * RESEND_EVERY_MS;

const NAMES: Partial<Record<News['event'], string>> = {
  notice: 'KubeTetherExpiresSoon',
  sleep: 'KubeTetherAsleep',
  brake: 'KubeTetherObjectBraked',
};

export function alertsUrl(base: URL): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/api\/v2(\/alerts)?)?\/*$/, '/api/v2/alerts');
  return url;
}

/** Alertmanager knows an alert by its labels, so one that still stands under the same labels is not ended. */
export function alertsOf(standing: readonly News[], over: readonly News[], now: number): object[] {
  const alerts = [
    ...over.map((each) => alertOf(each, now, now)),
    ...standing.map((each) => alertOf(each, now, now + VALID_FOR_MS)),
  ];
  return [...new Map(alerts.map((alert) => [JSON.stringify(alert.labels), alert])).values()];
}

function alertOf(news: News, now: number, endsAt: number): { labels: object } & Record<string, unknown> {
  const { namespace, object, event, at, contact } = news;
  return {
    labels: { alertname: NAMES[event], severity: event === 'brake' ? 'warning' : 'info', namespace, object, contact },
    // Receivers' templates put this into chat as it is.
    annotations: { summary: chatLine(news) },
    startsAt: new Date(Math.min(at, now)).toISOString(),
    endsAt: new Date(endsAt).toISOString(),
  };
}
