/** Calls that are timed one at a time, through the client library, the CLI or the console. */
import { execFile } from 'node:child_process';
import { posix } from 'node:path';
import { promisify } from 'node:util';
import { formBrowser, PASSWORD } from '../../test/support/form-browser.ts';
import { type Bench, check, median, timeEach } from './bench.ts';
import { ADMIN_TOKEN, CLI, type Leasehold } from './servers.ts';

export type Figures = Record<string, number>;
export type Timed = [times: number, call: (index: number) => Promise<unknown>];
/** A name that has several calls stands for the slowest of them. */
export type Calls = Record<string, Timed | { slowestOf: Timed[] }>;

export async function medians(bench: Bench, calls: Calls): Promise<Figures> {
  const figures: Figures = {};
  for (const [name, timed] of Object.entries(calls)) {
    for (const [times, call] of 'slowestOf' in timed ? timed.slowestOf : [timed]) {
      figures[name] = Math.max(figures[name] ?? 0, median(await timeEach(bench.quick ? 1 : times, call)));
    }
  }
  return figures;
}

/** Runs `leasehold` as the admin. */
export function command({ url }: Leasehold, words: string): Timed {
  const env = { PATH: process.env.PATH, LEASEHOLD_URL: url, LEASEHOLD_TOKEN: ADMIN_TOKEN };
  return [3, () => promisify(execFile)(process.execPath, [CLI, ...words.split(' ')], { env, maxBuffer: 2 ** 26 })];
}

/** Signs the admin in, and gives a way to load the console's pages. */
export async function openConsole({ url, admin }: Leasehold): Promise<(page: string) => Timed> {
  await admin.call('PATCH /admin/users/:id', { params: { id: 'usr_admin' }, body: { password: PASSWORD } });
  const browser = formBrowser(url);
  await (await browser.open('/console')).submit({ name: 'admin', password: PASSWORD });
  return (page) => [
    9,
    async () => {
      const { status, text } = await browser.open(posix.join('/console', page));
      check(status === 200, text);
    },
  ];
}

/** Reads a page of a list, which must have this many rows. */
export function list({ admin }: Leasehold, route: string, field: string, rows = 100): Timed {
  return [
    15,
    async () => {
      const page = await admin.call(`GET ${route}`);
      check(page[field]?.length === rows, page);
    },
  ];
}
