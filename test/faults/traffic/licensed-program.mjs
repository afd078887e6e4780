/** A vendor's program on the client library. It prints a record for each lease call, and for each stretch of work. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Api, LicenseClient, Locks } from 'leasehold/client';
import { seatRecord } from './answers.mjs';

const { url, clientId, token, lockToken, device, seats, proofKeys } = JSON.parse(process.argv[2]);
const print = (record) => console.log(JSON.stringify(record));
const holders = new Map();

async function recordedFetch(address, request) {
  const [op, body, sent] = [address.split('/').at(-1), JSON.parse(request.body), Date.now()];
  // Printed beforehand too, since this process may not live to see the answer.
  if (op === 'release' || op === 'transfer') print({ ...seatRecord(op, body, sent), early: true });
  let envelope;
  try {
    const response = await fetch(address, request);
    envelope = await response.json();
    holders.set(`${body.authorization_id} ${envelope.data?.generation}`, body.instance_id);
    return Response.json(envelope, { status: response.status });
  } finally {
    if (envelope || !request.signal.aborted) print(seatRecord(op, body, sent, envelope));
  }
}

const store = { deviceId: async () => device, readTokens: async () => ({ access_token: token }), writeTokens() {} };
const client = new LicenseClient({ url, clientId, proofKeys, store, fetch: recordedFetch });

async function useSeat(lease, { takeOver, forMs }) {
  const seat = client.holdSeat(
    { authorization_id: lease },
    {
      takeOver,
      async work(_signal, { generation }) {
        const holder = holders.get(`${lease} ${generation}`);
        // A check comes before `from` is read and another after `to`, so a freeze between the steps adds nothing.
        while (seat.check()) {
          const from = Date.now();
          await sleep(100);
          const to = Date.now();
          if (seat.check()) print({ kind: 'trust', client: 'library', lease, holder, from, to });
        }
      },
    },
  );
  const timer = forMs && setTimeout(() => seat.close(), forMs);
  const reason = await seat.ended;
  clearTimeout(timer);
  if (reason?.code === 'invalid_proof') print({ kind: 'trouble', detail: reason.message, ended: Date.now() });
}

/** All programs want the same few seats at a time, and move on from those that a killed one has left locked. */
async function roam(offset) {
  for (let turn = 0; ; turn++) {
    const index = 1 + ((Math.floor(Date.now() / 2000) + offset) % (seats.length - 1));
    await useSeat(seats[index], { takeOver: turn % 3 === 0, forMs: 400 + 300 * (turn % 5) });
    await sleep(100);
  }
}

/** One seat is never given up, so it changes hands only when a killed or frozen holder's lease runs out. */
async function stay() {
  for (;;) await useSeat(seats[0], {}).then(() => sleep(1000));
}

/** The programs also take turns to lead, over a WebSocket. */
async function lead() {
  const locks = new Locks(new Api({ url, token: lockToken }));
  async function work({ name, token, signal }) {
    for (let turn = 0; turn < 4 && !signal.aborted; turn++) {
      const from = Date.now();
      await sleep(100);
      const to = Date.now();
      // After a freeze, the library's timer runs before this one.
      await sleep(150);
      if (!signal.aborted) print({ kind: 'trust', client: 'Locks', lease: name, holder: `token ${token}`, from, to });
    }
  }
  for (; ; await sleep(100)) {
    await locks.request('leader', { ttlSeconds: 2 }, work).catch((error) => {
      if (error.code !== 'lock_lost' && !error.transient) throw error;
    });
  }
}

process.stdout.on('error', () => process.exit());
console.log('ready');
await Promise.all([stay(), roam(0), roam(1), lead()]);
