/** Signed events into a server with no receipts and into one with a million, in turns, and then single calls. */
import { hash, randomInt, randomUUID } from 'node:crypto';
import { MAX_BATCH_EVENTS } from '../src/subscriptions/events.ts';
import { EVENTS_PATH, SNAPSHOT_PATH } from '../src/subscriptions/feed.ts';
import { RECORDS_KEPT } from '../src/subscriptions/records.ts';
import { signatureHeaders } from '../src/subscriptions/signature.ts';
import { alternate, type Bench, check, comparison, figure, withCleanUps } from './harness/bench.ts';
import { type Figures, list, medians, openConsole, type Timed } from './harness/calls.ts';
import { flatOut, type Workload } from './harness/load.ts';
import { type Leasehold, startLeasehold } from './harness/servers.ts';
import { reportTenfold } from './harness/sizes.ts';
import { openHttp } from './harness/wire.ts';

const SECRET = 'a-secret-for-the-benchmark';
const SUBSCRIBERS = 10_000;
const DOCUMENT_BYTES = 1000;
const GATEWAYS = 4;
const USER_AGENT = 'ExampleClient/2.4.1 (Linux; aarch64) feed-updater/1.0';
const KEY_HASHES = Array.from({ length: SUBSCRIBERS }, (_, index) => hash('sha256', `key-${index + 1}`));

/** Every subscriber starts with all the records that are kept, so that each event also trims one. */
async function startSeeded(bench: Bench, receipts: number, subscribers = SUBSCRIBERS): Promise<Leasehold> {
  bench.progress(`seeding ${subscribers} subscribers and ${receipts} receipts`);
  const server = await startLeasehold(bench, { SUBSCRIPTION_SYNC_SECRET: SECRET });
  await server.sql(`
    insert into subscribers (label, folded_label) select n, n from generate_series(1, ${subscribers}) n;
    insert into subscription_keys select encode(sha256(('key-' || id)::bytea), 'hex'), id from subscribers;
    insert into subscriptions (subscriber_id, key_hash, documents)
      select subscriber_id, hash, jsonb_build_object('v2', repeat('x', ${DOCUMENT_BYTES})) from subscription_keys;
    insert into subscription_records select id, n, gen_random_uuid(), 'v2', '192.0.2.1', '${USER_AGENT}'
      from generate_series(1, ${RECORDS_KEPT}) n, subscribers;
    insert into subscription_receipts select gen_random_uuid(), 1 + n % ${subscribers}, sha256(int4send(n))
      from generate_series(1, ${receipts}) n`);
  await server.sql('vacuum analyze');
  await server.sql('checkpoint');
  return server;
}

/** The ids are random, which is the worst case for the receipts' index, and so are the subscribers. */
function batches({ port }: Leasehold, size = MAX_BATCH_EVENTS, subscribers = SUBSCRIBERS): Workload {
  return async () => {
    const { post, close } = await openHttp(port);
    const step = async (): Promise<void> => {
      const now = Date.now();
      const events = Array.from({ length: size }, () => ({
        eventId: randomUUID(),
        keyHash: KEY_HASHES[randomInt(subscribers)],
        client: 'v2',
        clientIp: '192.0.2.7',
        userAgent: USER_AGENT,
        occurredAt: now,
      }));
      const body = JSON.stringify({ events });
      const headers = Object.entries(signatureHeaders(SECRET, body, now)).map(
        ([name, value]) => `${name}: ${value}\r\n`,
      );
      const answer = await post<{ acknowledged?: string[] }>(EVENTS_PATH, body, headers.join(''));
      check(answer.acknowledged?.length === size, answer);
    };
    return { step, close };
  };
}

async function measureCalls(bench: Bench, subscribers: number): Promise<Figures> {
  const server = await startSeeded(bench, 0, subscribers);
  const page = await openConsole(server);
  async function batch(size: number): Promise<Timed> {
    const { step, close } = await batches(server, size, subscribers)(0, 1);
    bench.defer(close);
    return [50, step];
  }
  async function download(path: string, leastBytes: number, headers = {}): Promise<void> {
    const text = await (await fetch(server.url + path, { headers })).text();
    check(text.length >= leastBytes, text);
  }
  return medians(bench, {
    'A batch of 100 events': await batch(100),
    'Fetching a feed of 1 KB': [100, () => download(`/sub/v2/key-${1 + randomInt(subscribers)}`, DOCUMENT_BYTES)],
    "A gateway's snapshot": [
      3,
      () => download(SNAPSHOT_PATH, subscribers * DOCUMENT_BYTES, signatureHeaders(SECRET, '', Date.now())),
    ],
    'A page of subscriptions, by the API or the console': {
      slowestOf: [list(server, '/admin/subscriptions', 'subscriptions'), page('subscriptions')],
    },
  });
}

async function reportRates(bench: Bench): Promise<void> {
  const [receipts, seconds] = bench.quick ? [10_000, 0.2] : [1_000_000, 1];
  const [empty, full] = await Promise.all([startSeeded(bench, 0), startSeeded(bench, receipts)]);
  const rate = async (server: Leasehold): Promise<number> =>
    (await flatOut(batches(server), GATEWAYS, seconds)).perSecond * MAX_BATCH_EVENTS;

  bench.progress('warming up');
  for (const server of [empty, full]) await rate(server);
  const rates = await alternate(bench, ['empty', 'full'], async (name) => {
    if (name === 'empty')
      await empty.sql('set local session_replication_role = replica; truncate subscription_receipts');
    return rate({ empty, full }[name]);
  });
  bench.report([
    {
      'Signed events a second': `In batches of ${MAX_BATCH_EVENTS}`,
      ...comparison([`${figure(receipts)} receipts stored`, 'None stored'], rates('full'), rates('empty')),
    },
  ]);
}

export default async function events(bench: Bench): Promise<void> {
  await withCleanUps(bench, reportRates);
  await reportTenfold(bench, [SUBSCRIBERS / 10, 'subscribers'], (size) => measureCalls(bench, size));
}
