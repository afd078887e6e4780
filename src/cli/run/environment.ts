/** The variables that tell a command about its beds. */
import type { Bed } from '../../client/beds.ts';
import type { Grant } from './acquire.ts';
import { enclosingRuns } from './nesting.ts';
import { notice } from './notice.ts';

const OF_A_BED = /^LEASEHOLD_(BED$|LABEL_|DEVICE_|ADDRESS_)/;

type Variable = [name: string, value: string];

/** The items of a list are numbered from 0. */
function flatten(name: string, value: unknown): Variable[] {
  if (typeof value !== 'object' || value === null) return [[name, String(value)]];
  return Object.entries(value).flatMap(([field, each]) =>
    flatten(`${name}_${field.replace(/[^a-zA-Z0-9]/gu, '_').toUpperCase()}`, each),
  );
}

/** A variable that would stand for two values is left out, since a script could act on the wrong one. */
function variablesOf({ name, labels, devices, addresses }: Bed): NodeJS.ProcessEnv {
  const all = flatten('LEASEHOLD', { bed: name, label: labels, device: devices, address: addresses });
  const variables = new Map(all);
  for (const ambiguous of new Set(all.filter(([each, value]) => variables.get(each) !== value).map(([each]) => each))) {
    notice(`${ambiguous} is not set, since it would stand for several properties of ${name}. Read LEASEHOLD_BEDS.`);
    variables.delete(ambiguous);
  }
  return Object.fromEntries(variables);
}

/** This process's environment, less what it says of an outer run's bed. Only a single bed gets plain variables. */
export function environmentWith(beds: readonly Bed[]): NodeJS.ProcessEnv {
  const [only] = beds.length === 1 ? beds : [];
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OF_A_BED.test(name))),
    ...(only && variablesOf(only)),
    LEASEHOLD_BEDS: JSON.stringify(beds),
  };
}

/** What the command of a `leasehold run` is started with. */
export function environmentFor({ run_id, beds = [] }: Grant): NodeJS.ProcessEnv {
  return { ...environmentWith(beds), LEASEHOLD_RUN_ID: run_id, LEASEHOLD_OUTER_RUNS: enclosingRuns().join(' ') };
}
