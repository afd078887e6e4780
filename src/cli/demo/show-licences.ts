import { idOf } from '../../client/lease-calls.ts';
import { Computer } from './computer.ts';
import type { Demo } from './demo.ts';

const clockTime = (time = ''): string => `${time.slice(11, 19)} UTC`;

export async function showLicences(demo: Demo): Promise<void> {
  const { admin } = demo;
  demo.printHeading('A licence that runs on one device at a time');

  const { application_id } = await admin.call('POST /admin/applications', {
    body: { name: 'Darkroom', redirect_uris: ['http://127.0.0.1/callback'] },
  });
  const { product_id } = await admin.call('POST /admin/products', {
    body: { application_id, name: 'Darkroom Pro', auth_type: 'device', duration_days: 0, max_devices: 2 },
  });
  const {
    codes: [code = ''],
  } = await admin.call('POST /admin/codes', {
    body: { product_id, count: 1, order_id: 'order-1001' },
  });
  demo.printStep('The vendor sells Darkroom Pro and issues a code.', code);

  const customer = await demo.createUser('customer', 'customer', ['license:read', 'license:activate'], {
    application_id,
  });
  const licence = await customer.call('POST /authorizations/activate', { body: { code } });
  const authorization_id = idOf(licence);
  demo.printStep('The customer activates it.', `authorization ${authorization_id} is ${licence.status}`);

  const laptop = new Computer(customer, authorization_id, 'Laptop');
  const desktop = new Computer(customer, authorization_id, 'Desktop');
  const fence = async ({ generation }: { generation: number }): Promise<string> => {
    const { valid } = await admin.call('POST /fence/check', {
      body: { authorization_id, generation },
    });
    return `generation ${generation} ${valid ? 'passes' : 'fails'} the fence check`;
  };

  const first = await laptop.acquire();
  demo.printStep('The laptop takes the seat.', `generation ${first.generation}, until ${clockTime(first.expires_at)}`);
  const conflict = await demo.expectRefusal(desktop.acquire());
  demo.printStep('The desktop asks for it too.', `${conflict.code}, until ${clockTime(conflict.body.retry_after)}`);

  const transfer = await desktop.transfer();
  demo.printStep('The customer moves the seat to the desktop.', transfer.status);
  const stopped = await demo.expectRefusal(laptop.heartbeat());
  demo.printStep('The laptop tries to renew.', `${stopped.code}; ${await fence(first)} while it saves its work`);
  const release = await laptop.release();
  demo.printStep('The laptop stops and lets go.', release.status);

  const second = await desktop.acquire();
  demo.printStep('The desktop asks again.', `generation ${second.generation}, with no overlap`);
  demo.printStep("Both call the vendor's backend.", `${await fence(first)}; ${await fence(second)}`);
}
