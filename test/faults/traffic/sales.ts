/** A vendor makes a product and imports its codes. A customer activates one and starts a trial, which is extended. */
import { randomUUID } from 'node:crypto';
import { outcomeOf } from './answers.mjs';
import { bearer } from './caller.ts';

const CODES = 20;
const TRIAL_DAYS = 14;
const EXTRA_DAYS = 7;

/** Each step is repeated while its outcome is unknown, and a life ends at the first that does not succeed. */
export function saleTraffic(traffic, admin, { application_id, token }) {
  return async (caller) => {
    const name = randomUUID();
    const features = [name];
    let product;

    async function step(op, asToken, path, body, asked?) {
      const headers = bearer(asToken) + (asToken === admin.token ? `idempotency-key: ${op}-${name}\r\n` : '');
      const { outcome, id } = await caller.insist(async () => {
        const sent = Date.now();
        const answer = await caller.post(`/api/v1${path}`, body, headers);
        product ??= answer?.data?.product_id;
        const told = {
          outcome: outcomeOf(answer),
          id: answer?.data?.authorization_id,
          features: answer?.data?.features,
        };
        return traffic.history.add({ kind: 'sale', op, product, asked, sent, ended: Date.now(), ...told });
      }, traffic);
      return outcome === 'ok' && { id };
    }

    const policy = { application_id, name, auth_type: 'device', duration_days: 30, trial_days: TRIAL_DAYS, features };
    if (!(await step('product', admin.token, '/admin/products', policy))) return;
    const codes = Array.from({ length: CODES }, () => randomUUID());
    const file = ['code', ...codes].join('\r\n');
    if (!(await step('import', admin.token, `/admin/codes/import?product_id=${product}`, file, { count: CODES })))
      return;
    if (!(await step('activate', token, '/authorizations/activate', { code: codes[0] }, { features }))) return;
    const wish = { product_id: product, device_id: name };
    const trial = await step('trial', token, '/authorizations/trial', wish, { features, days: TRIAL_DAYS });
    const extension = { days: EXTRA_DAYS };
    if (trial) await step('extend', admin.token, `/admin/authorizations/${trial.id}/extend`, extension, extension);
  };
}
