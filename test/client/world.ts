/** The real server and a customer's computers, on time that passes only when a test says so. */
import { once } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { LicenseClient } from '../../src/client/index.ts';
import { approve, PASSWORD } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { givePassword } from '../support/passwords.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

export const DAY_MS = 86_400_000;

export function memoryStore(tokens?) {
  let deviceId;
  return {
    deviceId: async (candidate) => (deviceId ??= candidate),
    readTokens: async () => tokens,
    async writeTokens(next) {
      tokens = next;
    },
  };
}

export function manualClock() {
  const timers = new Set<{ at: number; callback: () => void }>();
  let monotonic = 0;
  let wallOffset = Date.now();
  return {
    monotonicMs: () => monotonic,
    wallMs: () => monotonic + wallOffset,
    after(delayMs, callback) {
      const timer = { at: monotonic + delayMs, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    timers,
    shiftWall(ms) {
      wallOffset += ms;
    },
    run(ms) {
      monotonic += ms;
      for (const timer of [...timers]) if (timer.at <= monotonic && timers.delete(timer)) timer.callback();
    },
  };
}

/** One process. `network` stands between it and the server, and a test may replace it. */
function program(t, world, store, { clock = manualClock(), ...options }) {
  let cable = new AbortController();
  const self = {
    store,
    clock,
    asleep: false,
    /** Requests that the server will answer without waiting. */
    pending: 0,
    requests: [],
    network: (_request, forward) => forward(),
    sent: (action) => self.requests.filter((request) => request.action === action),
    /** Breaks the open connections, and refuses new ones. */
    unplug: () => cable.abort(new TypeError('fetch failed')),
    plugIn() {
      cable = new AbortController();
    },
    hold,
    client: new LicenseClient({
      url: world.url,
      clientId: world.shop.client_id,
      store,
      clock,
      fetch: send,
      ...options,
    }),
  };

  async function send(url, init) {
    const body = typeof init.body === 'string' ? JSON.parse(init.body) : init.body;
    const request = { action: new URL(url).pathname.split('/').pop(), body };
    self.requests.push(request);
    const weight = body?.wait_seconds ? 0 : 1;
    return self.network(request, async () => {
      if (!world.server) throw new TypeError('fetch failed');
      self.pending += weight;
      try {
        const signal = AbortSignal.any([init.signal, cable.signal]);
        const response = await fetch(url.replace(world.url, world.server.url), { ...init, signal });
        return new Response((await response.text()) || null, response);
      } finally {
        self.pending -= weight;
      }
    });
  }

  /** Holds the seat with work that only notes its starts and stops. `saving` delays each stop. */
  function hold({ saving = undefined, ...options } = {}) {
    const log = [];
    const statuses = [];
    const seat = self.client.holdSeat(world.license, {
      onStatus: (status) => statuses.push(status),
      async work(signal, { generation }) {
        log.push(`start ${generation}`);
        await once(signal, 'abort');
        await saving;
        log.push(`stop ${signal.reason.code}`);
      },
      ...options,
    });
    t.teardown(async () => {
      self.unplug();
      const closing = seat.close().catch(() => {});
      await until(() => clock.run(1000) ?? seat.status.state === 'ended');
      await closing;
    });
    const reaches = (state) => until(() => seat.status.state === state && seat.status);
    return { seat, log, statuses, reaches };
  }
  return self;
}

export async function startWorld(t, policy = {}) {
  const server = await startServer(t);
  const { database, admin, url } = server;
  const serverClock = await database.stopClock();
  const shop = await openShop(admin, policy);
  const programs = [];
  const settle = async () => {
    for (let quiet = 0; quiet < 3; await turn()) {
      quiet = programs.some(({ pending }) => pending > 0) ? 0 : quiet + 1;
      if (quiet === 0) await until(() => programs.every(({ pending }) => pending === 0));
    }
  };

  const world = {
    server,
    url,
    admin,
    database,
    shop,
    license: undefined,
    program(store = memoryStore(), options = {}) {
      programs.push(program(t, world, store, options));
      return programs.at(-1);
    },
    /** Moves every clock on, a second at a time, and lets each request be answered. */
    async pass(seconds) {
      for (let second = 0; second < seconds; second++) {
        await settle();
        await serverClock.advance(1);
        for (const { clock, asleep } of programs) asleep ? clock.shiftWall(1000) : clock.run(1000);
      }
      await settle();
    },
    /** A long poll on the server waits in real time. Cutting it has the program ask again, within its longest pause. */
    async askAgain(computer) {
      computer.unplug();
      computer.plugIn();
      await world.pass(5);
    },
    /** For when every program is asleep. */
    async skip(seconds) {
      await serverClock.advance(seconds);
      for (const { clock } of programs) clock.shiftWall(seconds * 1000);
    },
    async stopServer() {
      const stopping = world.server;
      world.server = undefined;
      await stopping.stop();
    },
    async restartServer() {
      world.server = await startServer(t, { database, env: { LEASEHOLD_PUBLIC_URL: url } });
    },
  };
  return world;
}

export function closeLid(computer) {
  computer.asleep = true;
  computer.unplug();
}

export function openLid(computer) {
  computer.asleep = false;
  computer.plugIn();
}

/** A customer with one seat and two computers, on a token that an admin issued. */
export async function customerWithSeat(t, policy = {}) {
  const world = await startWorld(t, policy);
  const { customer, authorization_id } = await world.shop.sell('order-1');
  world.license = { authorization_id };
  const [laptop, desktop] = [1, 2].map(() => world.program(memoryStore({ access_token: customer.token })));
  return { world, customer, laptop, desktop };
}

export const BUYER = { name: 'buyer', password: PASSWORD };

/** Signs in and allows. `tamper` may change the address that the browser is sent to. */
export const browser =
  (tamper = (_url) => {}) =>
  async (address) => {
    const url = new URL(address);
    tamper(url);
    await fetch((await approve(url.href, BUYER)).leftFor);
  };

/** A customer with an account, whose laptop has not yet signed in. */
export async function newCustomer(t) {
  const world = await startWorld(t);
  const user = await world.admin.post('/admin/users', { name: BUYER.name, role: 'customer' });
  await givePassword(world.database, user);
  return { world, user, laptop: world.program() };
}

export async function signedInCustomer(t) {
  const { world, user, laptop } = await newCustomer(t);
  await laptop.client.signIn({ openBrowser: browser() });
  world.license = await laptop.client.activate(await world.shop.issueCode());
  laptop.requests.length = 0;
  return { world, user, laptop };
}

export async function holding(computer, options?) {
  const held = computer.hold(options);
  await held.reaches('held');
  return held;
}
