/**
 * What the clients saw, as plain records. Times are epoch milliseconds: `at` and `until` are by PostgreSQL's
 * clock, and all others by the machine's.
 *
 * A transfer that was answered as pending has its `target`.
 * A request has `sent`, `ended` and an `outcome`: `ok`, the refusal's code, or `unknown` after a 5xx or no answer.
 *
 * | `kind`    | Is                                        | Other fields                                              |
 * | seat, key | A request about a lease                   | op, lease, holder; as answered: at, until, generation, id |
 * | lock      | The same, about a lock                    | The same                                                  |
 * | pool      | A pool, which its acquires also name      | pool, seats                                               |
 * | job       | A submission                              | lease, holder, firstSent (of any try); as answered: id    |
 * | events    | A signed batch, or a fetch at the gateway | events: [subscriber, tag] for each                        |
 * | sale      | A step in the life of a new product       | op, product, asked; as answered: id, features             |
 * | signIn    | A trip to a provider, or a later `return` | op, subject; as answered: cookie (its hash), account      |
 * | revocation | A holder's access being taken away       | op, lease, holder; afterwards: passedFence                |
 * | clock     | A step of PostgreSQL's clock              | sent, offsetMs (how far it is then ahead)                 |
 * | loss      | The start of the lagging failover's part  | sent (commits stop waiting), cut (the standby hears none) |
 * | trust     | A time in which a real client worked      | lease, holder, from, to                                   |
 * | attempt   | A job as it reached the executor          | job, lease, holder, generation, at, ended, accepted       |
 * | webhook   | An event as the endpoint took it          | id, type, data, ended                                     |
 * | fault     | Something that was done to the system     | name, sent, ended                                         |
 * | trouble   | A process that died or did not recover    | detail                                                    |
 * | stored    | A row in the database after the run       | table, and the row's columns                              |
 */
import { createReadStream, createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';

export class History {
  records = [];
  /** Requests that were granted or refused. */
  answered = 0;
  /** The kinds of record so far, leaving out requests that did not succeed. */
  kinds = new Set();

  add(record) {
    this.records.push(record);
    if (record.outcome && record.outcome !== 'unknown') this.answered++;
    if ((record.outcome ?? 'ok') === 'ok') this.kinds.add(record.kind);
    return record;
  }

  trouble(detail) {
    this.add({ kind: 'trouble', detail, ended: Date.now() });
  }
}

export function saveHistory(records, path) {
  return pipeline(function* () {
    for (const record of records) yield `${JSON.stringify(record)}\n`;
  }, createWriteStream(path));
}

export async function loadHistory(path) {
  const records = [];
  for await (const line of createInterface(createReadStream(path))) records.push(JSON.parse(line));
  return records;
}
