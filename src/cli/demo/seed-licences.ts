/** A vendor's customers: some at work, one who has moved to another computer, and one who was refunded. */
import { idOf } from '../../client/lease-calls.ts';
import { Computer } from './computer.ts';
import type { Demo } from './demo.ts';

const HEARTBEAT_SECONDS = 30;

/** Makes a computer of the customer who has bought a licence. */
type Customer = (computerName: string) => Computer;

async function keepRunning(demo: Demo, computer: Computer): Promise<void> {
  await computer.acquire();
  demo.repeat(HEARTBEAT_SECONDS, computer.heartbeat);
}

async function moveSeat(demo: Demo, customer: Customer): Promise<void> {
  const [laptop, workstation] = [customer('Travel laptop'), customer('Studio workstation')];
  await laptop.acquire();
  await demo.expectRefusal(workstation.acquire());
  await workstation.transfer();
  await demo.expectRefusal(laptop.heartbeat());
  await laptop.release();
  await keepRunning(demo, workstation);
}

export async function seedLicences(demo: Demo): Promise<void> {
  const { admin } = demo;
  const { application_id } = await admin.call('POST /admin/applications', {
    body: { name: 'Cutting Room', redirect_uris: ['http://127.0.0.1/callback'] },
  });
  const product = (name: string, duration_days: number, max_devices: number) =>
    admin.call('POST /admin/products', {
      body: { application_id, name, auth_type: 'device', duration_days, max_devices },
    });
  const perpetual = await product('Cutting Room Studio', 0, 3);
  const yearly = await product('Cutting Room Yearly', 365, 2);
  await admin.call('POST /admin/codes', {
    body: { product_id: yearly.product_id, count: 25, order_id: 'reseller-2001' },
  });

  const sell = async (
    name: string,
    order_id: string,
    { product_id } = yearly,
    description?: string,
  ): Promise<Customer> => {
    const { codes } = await admin.call('POST /admin/codes', { body: { product_id, count: 1, order_id } });
    const api = await demo.createUser(name, 'customer', ['license:read', 'license:activate'], {
      application_id,
      description,
    });
    const authorization_id = idOf(await api.call('POST /authorizations/activate', { body: { code: codes[0] ?? '' } }));
    return (computerName) => new Computer(api, authorization_id, computerName);
  };
  await moveSeat(demo, await sell('film-editor', 'order-1002', perpetual, 'A customer who has moved a seat'));
  await keepRunning(demo, (await sell('colourist', 'order-1003', perpetual))('Grading suite'));
  await keepRunning(demo, (await sell('newsroom', 'order-1004'))('Edit bay 2'));
  const student = (await sell('film-student', 'order-1005'))('Home desktop');
  await student.acquire();
  await student.release();
  await sell('podcast-producer', 'order-1006');
  await admin.call('POST /admin/orders/:order_id/refund', { params: { order_id: 'order-1006' } });
}
