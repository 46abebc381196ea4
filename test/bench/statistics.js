export function quantile(samples, fraction) {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * fraction;
  return sorted[Math.floor(at)] + (sorted[Math.ceil(at)] - sorted[Math.floor(at)]) * (at % 1);
}

export const median = (samples) => quantile(samples, 0.5);

/** Runs each contender once a round, in an order that changes, and gives their samples by name. */
export async function turnAbout(rounds, contenders) {
  const entries = Object.entries(contenders);
  const samples = Object.fromEntries(entries.map(([name]) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const order = entries.map((entry) => ({ entry, place: Math.random() })).sort((a, b) => a.place - b.place);
    for (const [name, measure] of order.map(({ entry }) => entry)) samples[name].push(await measure());
  }
  return samples;
}

export function figure(value) {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

/** "12.3 ms (11.9–14)": the median, and the least and the most. */
export function spread(samples, unit) {
  const range = samples.length > 1 ? ` (${figure(Math.min(...samples))}–${figure(Math.max(...samples))})` : '';
  return `${figure(median(samples))}${unit}${range}`;
}

/** Samples that took turns are compared round by round, since the machine's speed drifts between rounds. */
function ratio(ours, baseline) {
  const paired = ours.length === baseline.length;
  return paired ? median(ours.map((each, round) => each / baseline[round])) : median(ours) / median(baseline);
}

/**
 * One line of the results. `ours` and `baseline` are samples; the score, unless given, is `ratio` of them.
 * `must` and `goal` are upper bounds on the score, or lower bounds with `atLeast`. `inManual` has it published.
 */
export function result({ work, unit, ours, baseline, against, score, scoreUnit = '×', ...targets }) {
  return {
    work,
    ours: spread(ours, unit),
    baseline: baseline ? `${spread(baseline, unit)}, ${against}` : '',
    score: score ?? (baseline && ratio(ours, baseline)),
    scoreUnit,
    ...targets,
  };
}

export function meets({ score, atLeast }, bound) {
  return bound === undefined || (atLeast ? score >= bound : score <= bound);
}
