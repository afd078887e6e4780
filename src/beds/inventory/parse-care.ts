/** Reads the optional fields by which a bed looks after itself. */
import { DURATION_ADVICE, secondsIn } from '../../basics/duration.ts';
import type { Care, CareJob } from './bed.ts';
import type { Item } from './document.ts';
import { MAX_USERS, SHORTEST_RECLAIM_SECONDS } from './fields.ts';
import { fieldsOf, textOf } from './items.ts';
import { InventoryError } from './syntax.ts';

const DEFAULT_TIMEOUT_SECONDS = 3600;
const LONGEST_SECONDS = 365 * 86_400;

function readDuration(item: Item, what: string, shortest = 1): number {
  const seconds = secondsIn(textOf(item, what));
  if (seconds === undefined) throw new InventoryError(item.line, `${what} is not a length of time. ${DURATION_ADVICE}`);
  if (seconds >= shortest && seconds <= LONGEST_SECONDS) return seconds;
  throw new InventoryError(item.line, `${what} must be from ${shortest}s to 365d.`);
}

function required(parent: Item, what: string, fields: Map<string, Item>, name: string): Item {
  const item = fields.get(name);
  if (item?.content) return item;
  throw new InventoryError(parent.line, `${what} needs "${name}".`);
}

function readJob(item: Item, what: string, fields: Map<string, Item>): CareJob {
  const timeout = fields.get('timeout');
  return {
    executor: textOf(required(item, what, fields, 'executor'), 'executor'),
    timeout_seconds: timeout ? readDuration(timeout, 'timeout') : DEFAULT_TIMEOUT_SECONDS,
  };
}

function readCheck(item: Item): Care['check'] {
  const fields = fieldsOf(item, 'check', ['executor', 'every', 'timeout']);
  return {
    ...readJob(item, 'check', fields),
    every_seconds: readDuration(required(item, 'check', fields, 'every'), 'every'),
  };
}

/** An `access` with no value is refused, since it could mean everyone or nobody. */
function readAccess({ line, content }: Item): string[] {
  if (Array.isArray(content) && content.length <= MAX_USERS) return content.map((each) => textOf(each, 'A user'));
  throw new InventoryError(line, `access must be a list of up to ${MAX_USERS} users, such as [alice, ci].`);
}

export function readCare(fields: Map<string, Item>): Care {
  const [cleanup, check, reclaim, access] = ['cleanup', 'check', 'reclaim_after', 'access'].map((name) =>
    fields.get(name),
  );
  return {
    ...(cleanup && { cleanup: readJob(cleanup, 'cleanup', fieldsOf(cleanup, 'cleanup', ['executor', 'timeout'])) }),
    ...(check && { check: readCheck(check) }),
    ...(reclaim && { reclaim_after_seconds: readDuration(reclaim, 'reclaim_after', SHORTEST_RECLAIM_SECONDS) }),
    ...(access && { access: readAccess(access) }),
  };
}
