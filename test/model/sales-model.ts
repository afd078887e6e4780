/**
 * How a customer comes by an authorization, an imported code or a trial, and what becomes of it: its days, its features,
 * the proofs of its lease and the events that tell of it. It shares no code with the product, and its clock stands still.
 *
 * `codes` gives each known code its product and, once it is used, its authorization. Ids are the server's to choose, so
 * a new one is taken from the answer.
 */
export const NO_SALES = { codes: {}, trials: [], authorizations: {}, features: {}, keys: 1, events: [] };
export const TRIAL_DAYS = 14;

const refused = (sales, error) => [sales, { error }];

const announcing = (sales, event) => ({ ...sales, events: [...sales.events, event].sort() });
const changing = (sales, id, changes) => ({
  ...sales,
  authorizations: { ...sales.authorizations, [id]: { ...sales.authorizations[id], ...changes } },
});

function entitlement(sales, id) {
  const { product, trial, days } = sales.authorizations[id];
  return [sales, { id, product, trial, days, features: sales.features[product] ?? [] }];
}

/** An id that is in use already explains no answer. */
function authorize(sales, { id }, user, product, trial) {
  if (!id || sales.authorizations[id]) return [sales, 'a new id'];
  const made = changing(sales, id, { user, product, trial, days: trial ? TRIAL_DAYS : null, status: 'active' });
  return entitlement(announcing(made, `authorization.activated ${id}`), id);
}

const RULES = {
  import(sales, { product, codes, spoiled, dryRun }) {
    const fresh = codes.filter((code) => !sales.codes[code]);
    const clashes = codes.some((code) => sales.codes[code] && sales.codes[code].product !== product);
    if (spoiled || clashes) return refused(sales, 'invalid_request');
    const added = dryRun ? {} : Object.fromEntries(fresh.map((code) => [code, { product, id: null }]));
    return [
      { ...sales, codes: { ...sales.codes, ...added } },
      { added: fresh.length, known: codes.length - fresh.length },
    ];
  },

  activate(sales, { user, code }, answer) {
    if (!sales.codes[code]) return refused(sales, 'code_not_found');
    const { product, id } = sales.codes[code];
    if (id && sales.authorizations[id].user !== user) return refused(sales, 'code_already_used');
    if (id) return entitlement(sales, id);
    const codes = { ...sales.codes, [code]: { product, id: answer.id } };
    return authorize({ ...sales, codes }, answer, user, product, false);
  },

  trial(sales, { user, device, product }, answer) {
    const earlier = sales.trials.filter((trial) => trial.product === product);
    const own = earlier.find((trial) => trial.user === user);
    if (own) return entitlement(sales, own.id);
    if (earlier.some((trial) => trial.device === device)) return refused(sales, 'trial_already_used');
    const trials = [...sales.trials, { user, device, product, id: answer.id }];
    return authorize({ ...sales, trials }, answer, user, product, true);
  },

  extend(sales, { id, days }) {
    const before = sales.authorizations[id].days;
    if (before === null) return refused(sales, 'invalid_request');
    return [changing(sales, id, { days: before + days }), { days: before + days }];
  },

  cancel(sales, { id }) {
    if (sales.authorizations[id].status !== 'active') return [sales, {}];
    return [announcing(changing(sales, id, { status: 'cancelled' }), `authorization.revoked ${id}`), {}];
  },

  offer: (sales, { product, features }) => [{ ...sales, features: { ...sales.features, [product]: features } }, {}],

  rotate: (sales) => [{ ...sales, keys: sales.keys + 1 }, {}],

  /** Keys are numbered from 1. A program that is `pinned` trusts the first alone. */
  prove(sales, { id, nonce, pinned }) {
    const { product, status } = sales.authorizations[id];
    if (status !== 'active') return refused(sales, 'authorization_inactive');
    return [sales, { id, nonce, features: sales.features[product] ?? [], key: pinned ? 1 : sales.keys }];
  },

  list: (sales) => [sales, { codes: sales.codes, authorizations: sales.authorizations, events: sales.events }],
};

export function outcomes(sales, request, answer) {
  const [seat, expected] = RULES[request.kind](sales, request, answer);
  return [{ seat, expected }];
}
