/** Answers the parent on standard input and output until it has gone, and then gives the seat up. */
import { addAbortSignal } from 'node:stream';
import { systemClock } from '../client/clock.ts';
import type { LicenseClient } from '../client/index.ts';
import { BrowserSignIn } from './browser-sign-in.ts';
import { ParentSeat } from './parent-seat.ts';
import { answer, readLines } from './protocol.ts';
import { type Helper, REQUESTS } from './requests.ts';

const PARENT_POLL_MS = 500;

/** Unix gives an orphan a new parent, and Windows does not. */
function isAlive(parentPid: number): boolean {
  try {
    return process.ppid === parentPid && process.kill(parentPid, 0);
  } catch (error) {
    return Object(error).code !== 'ESRCH';
  }
}

export async function serveParent(client: LicenseClient): Promise<void> {
  const helper: Helper = { client, signIn: new BrowserSignIn(client), seat: new ParentSeat(client, systemClock) };
  const ending = new AbortController();
  const end = (): void => ending.abort();

  // The input does not end with the parent if a child of the parent has inherited it.
  const parentPid = process.ppid;
  setInterval(() => isAlive(parentPid) || end(), PARENT_POLL_MS).unref();
  process.on('SIGTERM', end).on('SIGHUP', end).stdout.on('error', end);
  // Ctrl-C reaches the parent too, which decides whether to quit.
  process.on('SIGINT', () => process.stdin.isTTY && end());

  try {
    for await (const line of readLines(addAbortSignal(ending.signal, process.stdin.setEncoding('utf8')))) {
      answer(REQUESTS, helper, line).then((fields) => process.stdout.write(`${JSON.stringify(fields)}\n`));
    }
  } catch (error) {
    if (!ending.signal.aborted) throw error;
  } finally {
    helper.signIn.cancel();
    await helper.seat.release();
  }
}
