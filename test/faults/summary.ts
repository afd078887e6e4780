import { TTL_SECONDS } from './rig/rig.ts';

const SHOWN_FINDINGS = 20;
const figure = (number) => number.toLocaleString('en-US');

function tally(records, nameOf) {
  const counts = new Map();
  for (const record of records) counts.set(nameOf(record), (counts.get(nameOf(record)) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => a.localeCompare(b));
}

function section(title, records, nameOf) {
  const lines = tally(records, nameOf).map(([name, count]) => `${figure(count).padStart(11)}  ${name}`);
  return [`${title}: ${figure(records.length)}`, ...lines];
}

export function summarise({ records, expired, findings, historyPath }) {
  const ofKind = (wanted) => records.filter(({ kind }) => kind === wanted);
  const answered = records.filter(({ outcome }) => outcome && outcome !== 'unknown');
  const unanswered = records.filter(({ outcome, early }) => outcome === 'unknown' && !early);
  const faults = ofKind('fault');
  const seconds = Math.round((answered.at(-1)?.ended - answered[0]?.sent) / 1000) || 0;
  const waitMs = (fault) => fault?.recovered - fault?.ended || 0;
  const [slowest] = faults.toSorted((a, b) => waitMs(b) - waitMs(a));
  return [
    ...section(`Operations answered in ${seconds} s`, answered, ({ kind, op = 'submit', pool, outcome }) => {
      return `${pool ? 'pool' : kind} ${op}${outcome === 'ok' ? '' : ', refused'}`;
    }),
    ...section('Operations with an unknown outcome', unanswered, ({ kind }) => kind),
    ...section('Stretches of work by real clients', ofKind('trust'), ({ client }) => client),
    ...section('Attempts at the executor', ofKind('attempt'), ({ accepted }) => (accepted ? 'accepted' : 'refused')),
    ...section(
      'Jobs',
      ofKind('stored').filter(({ table }) => table === 'jobs'),
      ({ status }) => status,
    ),
    ...section('Webhooks taken, repeats included', ofKind('webhook'), ({ type }) => type),
    ...section(
      'Webhooks still pending',
      ofKind('stored').filter(({ table }) => table === 'pending'),
      ({ type }) => type,
    ),
    ...section('Faults', faults, ({ name }) => name),
    `Longest wait for both servers after a fault: ${(waitMs(slowest) / 1000).toFixed(1)} s (${slowest?.name})`,
    ...section(
      'Incidents that Leasehold noticed before the last fault',
      ofKind('stored').filter(({ table }) => table === 'incidents'),
      ({ name }) => name,
    ),
    ...section('Leases that expired and were granted again', expired, ({ kind, start, deadline }) =>
      kind === 'seat' && deadline - start < TTL_SECONDS * 1000 ? 'seat, borrowed for a second' : kind,
    ),
    ...section('Findings', findings, ({ rule }) => rule),
    ...findings.slice(0, SHOWN_FINDINGS).map(({ rule, detail }) => `  ${rule}: ${detail}`),
    ...(historyPath ? [`The history is in ${historyPath}, beside the logs.`] : []),
  ].join('\n');
}
