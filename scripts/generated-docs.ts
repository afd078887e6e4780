/** The parts of docs/ that come from the code. Each lies between `<!-- generated: NAME -->` and `<!-- end -->`. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AnyStateMachine } from 'xstate';
import { jobMachine } from '../machines/job/machine.ts';
import { leaseMachine } from '../machines/lease/machine.ts';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { REFUSALS } from '../src/basics/refusals.ts';
import { COMMON_REFUSALS, describeScopes } from '../src/http/openapi.ts';
import type { Operation } from '../src/http/operation.ts';

const code = (text: string): string => `\`${text}\``;

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** The rules of a state, then the machine's own, up to the first that always fits. */
function diagram(machine: AnyStateMachine, shows: (state: string, event: string) => boolean = () => true): string {
  const edges = Object.values(machine.states).flatMap((state) => {
    const eventsByTarget = new Map<string, Set<string>>();
    for (const event of machine.events.filter((each) => shows(state.key, each))) {
      const rules = [state, machine.root].flatMap((node) => node.transitions.get(event) ?? []);
      const reachable = rules.slice(0, rules.findIndex(({ guard }) => !guard) + 1 || undefined);
      for (const { key } of reachable.flatMap(({ target }) => target ?? [])) {
        if (key !== state.key) eventsByTarget.set(key, (eventsByTarget.get(key) ?? new Set()).add(event));
      }
    }
    return [...eventsByTarget].map(([target, events]) => `  ${state.key} --> ${target}: ${[...events].join(', ')}`);
  });
  return ['```mermaid', 'stateDiagram-v2', `  [*] --> ${machine.config.initial}`, ...edges, '```'].join('\n');
}

function fields({ body, query }: Operation): string {
  const { properties = {}, required = [] } = (body ?? query ?? {}) as { properties?: object; required?: string[] };
  return Object.keys(properties)
    .map((name) => code(required.includes(name) ? name : `${name}?`))
    .join(', ');
}

function sections(operations: readonly Operation[]): Record<string, string> {
  const calls = (admin: boolean): string =>
    table(
      ['Call', 'What it does', 'Body or query', 'Scopes'],
      operations
        .filter(({ path }) => path.startsWith('/admin/') === admin)
        .map((each) => [code(each.route), each.summary, fields(each), describeScopes(each)]),
    );
  return {
    // A key is never transferred.
    'lease-machine': diagram(leaseMachine, (state, event) => state !== 'transferPending' || !event.startsWith('key.')),
    'job-machine': diagram(jobMachine),
    calls: calls(false),
    'admin-calls': calls(true),
    'common-refusals': COMMON_REFUSALS.map(code).join(', '),
    refusals: table(
      ['Code', 'Status', 'Meaning'],
      Object.entries(REFUSALS).map(([name, [status, meaning]]) => [code(name), `${status}`, meaning]),
    ),
  };
}

/** The pages whose generated parts are out of date, each with its new text. */
export function stalePages(operations: readonly Operation[]): Map<string, string> {
  const generated = sections(operations);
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
