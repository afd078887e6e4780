/** The parts of docs/ that come from the code. Each lies between `<!-- generated: NAME -->` and `<!-- end -->`. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobMachine } from '../../machines/job/machine.ts';
import { leaseMachine } from '../../machines/lease/machine.ts';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { COMMON_REFUSALS } from '../../src/http/openapi.ts';
import type { App } from '../../src/server/app.ts';
import { CLI_VARIABLES, GATEWAY_VARIABLES, SERVER_VARIABLES } from '../../src/settings/variables.ts';
import { callReference } from './calls.ts';
import { commandReference } from './commands.ts';
import { diagram } from './diagram.ts';
import { objectReference } from './fields.ts';
import { codes } from './markdown.ts';
import {
  bedFieldTable,
  eventTable,
  helperRequestTable,
  metricTables,
  refusalTable,
  scopeTable,
  unavailableTable,
  variableTable,
} from './tables.ts';

function sections({ operations, services }: App): Record<string, string> {
  return {
    // A key is never transferred.
    'lease-machine': diagram(leaseMachine, (state, event) => state !== 'transferPending' || !event.startsWith('key.')),
    'job-machine': diagram(jobMachine),
    commands: commandReference(buildProgram()),
    calls: callReference(operations),
    objects: objectReference(),
    'common-refusals': codes(COMMON_REFUSALS),
    refusals: refusalTable(),
    'unavailable-reasons': unavailableTable(),
    'server-settings': variableTable(SERVER_VARIABLES),
    'gateway-settings': variableTable(GATEWAY_VARIABLES),
    'cli-settings': variableTable(CLI_VARIABLES),
    scopes: scopeTable(),
    events: eventTable(),
    'bed-fields': bedFieldTable(),
    'helper-requests': helperRequestTable(),
    ...metricTables(services),
  };
}

/** The pages whose generated parts are out of date, each with its new text. */
export function stalePages(app: App): Map<string, string> {
  const generated = sections(app);
  const stale = new Map<string, string>();
  for (const file of readdirSync(join(PACKAGE_ROOT, 'docs')).filter((name) => name.endsWith('.md'))) {
    const path = join(PACKAGE_ROOT, 'docs', file);
    const before = readFileSync(path, 'utf8');
    const after = before.replace(/(<!-- generated: (\S+) -->).*?(<!-- end -->)/gs, (_, open, name, close) => {
      if (!(name in generated)) throw new Error(`${file} asks for ${name}, which nothing generates`);
      return `${open}\n${generated[name]}\n${close}`;
    });
    if (after !== before) stale.set(path, after);
  }
  return stale;
}
