// A program that runs on one of its customer's computers at a time.
// Usage: LEASEHOLD_URL=… CLIENT_ID=… node darkroom.mjs [--take-over]
import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { LicenseClient } from 'leasehold/client';

const client = new LicenseClient({ url: process.env.LEASEHOLD_URL, clientId: process.env.CLIENT_ID });
await client.ensureSignedIn();
const license = (await client.findLicense()) ?? (await client.activate(await askForCode()));
const seat = client.holdSeat(license, { work, onStatus, takeOver: process.argv.includes('--take-over') });
process.once('SIGINT', () => seat.close());
const refusal = await seat.ended;
if (refusal) {
  console.error(`Darkroom cannot run here. ${explain(refusal)} (${refusal.message})`);
  process.exitCode = 1;
}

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

function onStatus({ state, until, reason }) {
  if (reason === 'recovery') console.log(`The licence server was restored. Wait until ${until.toLocaleString()}.`);
  else if (state === 'waiting') console.log(`In use until ${until.toLocaleTimeString()}. --take-over moves it here.`);
  if (state === 'paused') console.log('Paused until the licence server answers.');
}

function explain({ code }) {
  if (code === 'authorization_inactive') return 'The licence has ended.';
  const elsewhere = code.startsWith('lease_') || ['binding_limit_reached', 'transfer_target_mismatch'].includes(code);
  return elsewhere ? 'This computer does not have the seat. --take-over asks for it.' : 'Please contact support.';
}

async function askForCode() {
  const terminal = createInterface(process.stdin, process.stdout);
  return terminal.question('Activation code: ').finally(() => terminal.close());
}
