// A program that runs on one of its customer's computers at a time.
// Usage: LEASEHOLD_URL=… CLIENT_ID=… node darkroom.mjs [--take-over]
import { hostname } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { LeaseholdError, LicenseClient } from 'leasehold/client'; // Outside the checkout: 'leasehold-client'

const ELSEWHERE = 'This computer does not have the seat. --take-over asks for it.';
const ADVICE = {
  access_denied: 'The sign-in was cancelled. Start again to sign in.',
  sign_in_timeout: 'The sign-in was not finished. Start again to sign in.',
  signed_out: 'You have been signed out. Start again to sign in.',
  network_error: 'The licence server cannot be reached. Check your connection, and try again.',
  code_not_found: 'That code is not known. Check it against your receipt.',
  code_already_used: 'That code belongs to another account.',
  rate_limited: 'There were too many wrong codes. Try again later.',
  authorization_inactive: 'The licence has ended.',
  version_not_covered: 'Your licence does not cover this version. Renew its updates, or run an earlier one.',
  transfer_limit_reached: 'The licence has moved between computers too often. Please contact support.',
  binding_limit_reached: ELSEWHERE,
  transfer_target_mismatch: ELSEWHERE,
  lease_conflict: ELSEWHERE,
  lease_revoked: ELSEWHERE,
  lease_stale: ELSEWHERE,
};

const { LEASEHOLD_URL: url, CLIENT_ID: clientId } = process.env;
const client = new LicenseClient({ url, clientId, deviceName: hostname(), builtAt: '2027-01-04' });

try {
  await client.ensureSignedIn();
  const license = (await client.findLicense()) ?? (await askForCode());
  if (license) await run(license);
} catch (error) {
  if (!(error instanceof LeaseholdError)) throw error;
  const advice = ADVICE[error.code] ?? (error.transient ? ADVICE.network_error : 'Please contact support.');
  console.error(`Darkroom cannot run. ${advice} (${error.code})`);
  process.exitCode = 1;
}

async function run(license) {
  if (license.in_grace) console.log(`Please renew by ${new Date(license.grace_until).toLocaleString()}.`);
  const seat = client.holdSeat(license, { work, onStatus, takeOver: process.argv.includes('--take-over') });
  process.once('SIGINT', () => seat.close());
  const refusal = await seat.ended;
  if (refusal) throw refusal;

  async function work(signal) {
    try {
      for (let photo = 1; seat.check(); photo++) {
        console.log(`Developing photo ${photo}`);
        await sleep(1000, null, { signal });
      }
    } finally {
      console.log('Saved.');
    }
  }
}

function onStatus({ state, until, reason, problem }) {
  if (reason === 'recovery') console.log(`The licence server was recovered. Wait until ${until.toLocaleString()}.`);
  else if (state === 'waiting') console.log(`In use until ${until.toLocaleString()}. --take-over moves it here.`);
  if (problem?.code === 'authorization_inactive') console.log('The licence has ended. Renew it, and work goes on.');
  else if (state === 'paused') console.log('Paused until the licence server answers.');
}

async function askForCode() {
  if ((await client.entitlements()).length > 0) console.log('Your licence has ended. Renew it, or enter another code.');
  const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: 'Activation code: ' });
  try {
    terminal.prompt();
    for await (const code of terminal) {
      const license = code.trim() && (await client.activate(code).catch(explainWrongCode));
      if (license) return license;
      terminal.prompt();
    }
  } finally {
    terminal.close();
  }
}

function explainWrongCode(error) {
  if (!error.code?.startsWith('code_')) throw error;
  console.log(ADVICE[error.code]);
}
