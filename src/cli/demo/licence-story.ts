import { randomUUID } from 'node:crypto';
import type { Stage } from './stage.ts';

interface Lease {
  readonly lease_id: string;
  readonly generation: number;
  readonly expires_at: string;
}

const clockTime = (time = ''): string => `${time.slice(11, 19)} UTC`;

export async function tellLicenceStory(stage: Stage): Promise<void> {
  const { admin } = stage;
  stage.chapter('A licence that runs on one device at a time');

  const { application_id } = await admin.call<{ application_id: string }>('POST', '/admin/applications', {
    body: { name: 'Darkroom', redirect_uris: ['http://127.0.0.1/callback'] },
  });
  const { product_id } = await admin.call<{ product_id: string }>('POST', '/admin/products', {
    body: { application_id, name: 'Darkroom Pro', auth_type: 'device', duration_days: 0, max_devices: 2 },
  });
  const { codes } = await admin.call<{ codes: string[] }>('POST', '/admin/codes', {
    body: { product_id, count: 1, order_id: 'order-1001' },
  });
  stage.tell('The vendor sells Darkroom Pro and issues a code.', `${codes[0]}`);

  const customer = await stage.cast('customer', 'customer', ['license:read', 'license:activate'], { application_id });
  const { authorization_id, status } = await customer.call<{ authorization_id: string; status: string }>(
    'POST',
    '/authorizations/activate',
    { body: { code: codes[0] } },
  );
  stage.tell('The customer activates it.', `authorization ${authorization_id} is ${status}`);

  const [laptop, desktop] = ['Laptop', 'Desktop'].map((device_name) => ({
    authorization_id,
    device_name,
    device_id: randomUUID(),
    instance_id: randomUUID(),
  }));
  const send = <Data>(action: string, body?: object): Promise<Data> =>
    customer.call<Data>('POST', `/auth/leases/${action}`, { body });
  const fence = async ({ generation }: Lease): Promise<string> => {
    const { valid } = await admin.call<{ valid: boolean }>('POST', '/fence/check', {
      body: { authorization_id, generation },
    });
    return `generation ${generation} ${valid ? 'passes' : 'fails'} the fence check`;
  };

  const first = await send<Lease>('acquire', laptop);
  stage.tell('The laptop takes the seat.', `generation ${first.generation}, until ${clockTime(first.expires_at)}`);
  const conflict = await stage.refusal(send('acquire', desktop));
  stage.tell('The desktop asks for it too.', `${conflict.code}, until ${clockTime(conflict.body.retry_after)}`);

  const transfer = await send<{ status: string }>('transfer', desktop);
  stage.tell('The customer moves the seat to the desktop.', transfer.status);
  const stopped = await stage.refusal(send('heartbeat', { ...laptop, ...first }));
  stage.tell('The laptop tries to renew.', `${stopped.code}; ${await fence(first)} while it saves its work`);
  const release = await send<{ status: string }>('release', { ...laptop, ...first });
  stage.tell('The laptop stops and lets go.', release.status);

  const second = await send<Lease>('acquire', desktop);
  stage.tell('The desktop asks again.', `generation ${second.generation}, with no overlap`);
  stage.tell("Both call the vendor's backend.", `${await fence(first)}; ${await fence(second)}`);
}
