/** The calls of the API, from their operations. */
import { describeScopes } from '../../src/http/openapi.ts';
import type { Operation } from '../../src/http/operation.ts';
import { PAGING } from '../../src/http/schemas.ts';
import { describeAnswer, fieldTable, type Schema } from './fields.ts';
import { code, codes, groupBy, linkTo, paragraphs, sentence } from './markdown.ts';

function describe(operation: Operation): string {
  const { route, summary, description, fileType, bodyLimitBytes, refusals = [] } = operation;
  const { body, query, answer } = operation as { body?: Schema; query?: Schema; answer: Schema };
  const facts = [
    summary,
    description,
    `Scopes: ${describeScopes(operation)}`,
    query?.properties?.cursor && 'it is [paged](api.md#lists)',
    fileType && `the body is a ${code(fileType)} file`,
    bodyLimitBytes && `the body may have ${bodyLimitBytes.toLocaleString('en')} bytes`,
  ];
  return paragraphs(
    `### ${route}`,
    facts.flatMap((fact) => (fact ? sentence(fact) : [])).join(' '),
    query && fieldTable('In the query', query, query.properties?.cursor && Object.keys(PAGING)),
    body && fieldTable('In the body', body),
    describeAnswer(answer),
    refusals.length > 0 && `Refusals: ${codes([...new Set(refusals)])}.`,
  );
}

export function callReference(operations: readonly Operation[]): string {
  const groups = groupBy(operations, ({ path }) => /^\/((admin\/)?[^/]+)/.exec(path)?.[1] ?? '');
  groups.sort(([one], [other]) => one.localeCompare(other, 'en'));
  const own = groups.filter(([name]) => !name.startsWith('admin/'));
  const admin = groups.filter((group) => !own.includes(group));
  const index = (some: typeof groups): string =>
    some.map(([name]) => linkTo(`Under /${name}`, name.replace('admin/', ''))).join(', ');
  return paragraphs(
    `**Calls:** ${index(own)}.`,
    `**Admin calls:** ${index(admin)}.`,
    ...[...own, ...admin].flatMap(([name, calls]) => [`## Under /${name}`, ...calls.map(describe)]),
  );
}
