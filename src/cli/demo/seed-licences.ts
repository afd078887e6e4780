/** A vendor's customers: some at work, one who has moved to another computer, and one who was refunded. */
import { randomUUID } from 'node:crypto';
import type { Api } from '../../client/api.ts';
import type { Stage } from './stage.ts';

const HEARTBEAT_SECONDS = 30;

interface Licence {
  readonly api: Api;
  readonly authorization_id: string;
}

class Computer {
  readonly #api: Api;
  readonly #fields: object;
  #lease: object = {};

  constructor({ api, authorization_id }: Licence, device_name: string) {
    this.#api = api;
    this.#fields = { authorization_id, device_name, device_id: randomUUID(), instance_id: randomUUID() };
  }

  send(action: string): Promise<object> {
    return this.#api.call('POST', `/auth/leases/${action}`, { body: { ...this.#fields, ...this.#lease } });
  }

  async start(): Promise<void> {
    this.#lease = await this.send('acquire');
  }

  async keepRunning(stage: Stage): Promise<void> {
    await this.start();
    stage.repeat(HEARTBEAT_SECONDS, () => this.send('heartbeat'));
  }
}

async function moveSeat(stage: Stage, licence: Licence): Promise<void> {
  const [laptop, workstation] = [new Computer(licence, 'Travel laptop'), new Computer(licence, 'Studio workstation')];
  await laptop.start();
  await stage.refusal(workstation.start());
  await workstation.send('transfer');
  await stage.refusal(laptop.send('heartbeat'));
  await laptop.send('release');
  await workstation.keepRunning(stage);
}

export async function seedLicences(stage: Stage): Promise<void> {
  const make = <Made>(path: string, body: object): Promise<Made> => stage.admin.call('POST', `/admin${path}`, { body });
  const { application_id } = await make<{ application_id: string }>('/applications', {
    name: 'Cutting Room',
    redirect_uris: ['http://127.0.0.1/callback'],
  });
  const product = (name: string, duration_days: number, max_devices: number): Promise<{ product_id: string }> =>
    make('/products', { application_id, name, auth_type: 'device', duration_days, max_devices });
  const perpetual = await product('Cutting Room Studio', 0, 3);
  const yearly = await product('Cutting Room Yearly', 365, 2);
  await make('/codes', { product_id: yearly.product_id, count: 25, order_id: 'reseller-2001' });

  const sell = async (name: string, order_id: string, { product_id } = yearly, part?: string): Promise<Licence> => {
    const { codes } = await make<{ codes: string[] }>('/codes', { product_id, count: 1, order_id });
    const api = await stage.cast(name, 'customer', ['license:read', 'license:activate'], { application_id, part });
    const body = { code: codes[0] };
    return { ...(await api.call<{ authorization_id: string }>('POST', '/authorizations/activate', { body })), api };
  };
  await moveSeat(stage, await sell('film-editor', 'order-1002', perpetual, 'A customer who has moved a seat'));
  await new Computer(await sell('colourist', 'order-1003', perpetual), 'Grading suite').keepRunning(stage);
  await new Computer(await sell('newsroom', 'order-1004'), 'Edit bay 2').keepRunning(stage);
  const student = new Computer(await sell('film-student', 'order-1005'), 'Home desktop');
  await student.start();
  await student.send('release');
  await sell('podcast-producer', 'order-1006');
  await make('/orders/order-1006/refund', {});
}
