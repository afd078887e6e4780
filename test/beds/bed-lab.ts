import { Api, Reservations } from '../../src/client/index.ts';
import { openLab } from '../support/lab.ts';

export const INVENTORY = `beds:
  rack-1:
    labels: { board: rpi5, site: lab-a, fw: 1.10 }
    devices:
      dut: { model: rpi5, console: "192.0.2.10:7001" }
      power: { model: pdu }
    addresses: [192.0.2.20]
  rack-2:
    labels: { board: rpi5, site: lab-b }
    devices: { dut: { model: rpi5 } }
  rack-3:
    labels: { board: imx8, site: lab-a }
    devices: { dut: { model: imx8 } }
`;

export const names = (run) => run.beds.map(({ name }) => name);

/** `bed` resolves to the run and throws on a refusal, and `tryBed` and `publish` resolve to the envelope. */
function bedUser(api) {
  return {
    ...api,
    bed: (action, body = {}, options?) => api.post(`/beds/${action}`, body, options),
    tryBed: (action, body = {}, options?) => api.send('POST', `/beds/${action}`, body, options),
    async publish(file, query = '', type = 'application/yaml') {
      const response = await fetch(`${api.url}/api/v1/admin/inventory${query}`, {
        method: 'PUT',
        headers: { authorization: `Bearer ${api.token}`, 'content-type': type },
        body: file,
      });
      return { ...(await response.json()), status: response.status };
    },
    client: new Api(api),
    env: { LEASEHOLD_URL: api.url, LEASEHOLD_TOKEN: api.token },
  };
}

/** A lab with an inventory, unless that is null. */
export async function openBedLab(t, inventory = INVENTORY, options = {}) {
  const { server, database, ...users } = await openLab(t, options);
  const lab = Object.fromEntries(Object.entries(users).map(([name, api]) => [name, bedUser(api)]));
  if (inventory !== null) t.equal((await lab.admin.publish(inventory)).status, 200);
  return {
    ...lab,
    server,
    database,
    held: async () => (await lab.admin.leases()).leases.map(({ key }) => key),
    waiters: async () => (await lab.admin.get('/leases/queue')).waiters,
    verify: () => new Reservations(lab.admin.client).verify(),
  };
}
