/**
 * How a customer comes by an authorization: an imported code, or a trial. It shares no code with the product.
 *
 * `codes` gives each known code its product and, once it is used, its authorization. Ids are the server's to choose, so
 * a new one is taken from the answer.
 */
export const NO_SALES = { codes: {}, trials: [], authorizations: {} };

const refused = (sales, error) => [sales, { error }];

/** An id that is in use already explains no answer. */
function authorize(sales, { id }, user, product, trial) {
  if (!id || sales.authorizations[id]) return [sales, 'a new id'];
  const authorizations = { ...sales.authorizations, [id]: { user, product, trial } };
  return [
    { ...sales, authorizations },
    { id, product, trial },
  ];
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
    if (id) return [sales, { id, product, trial: false }];
    const codes = { ...sales.codes, [code]: { product, id: answer.id } };
    return authorize({ ...sales, codes }, answer, user, product, false);
  },

  trial(sales, { user, device, product }, answer) {
    const earlier = sales.trials.filter((trial) => trial.product === product);
    const own = earlier.find((trial) => trial.user === user);
    if (own) return [sales, { id: own.id, product, trial: true }];
    if (earlier.some((trial) => trial.device === device)) return refused(sales, 'trial_already_used');
    const trials = [...sales.trials, { user, device, product, id: answer.id }];
    return authorize({ ...sales, trials }, answer, user, product, true);
  },

  list: (sales) => [sales, { codes: sales.codes, authorizations: sales.authorizations }],
};

export function outcomes(sales, request, answer) {
  const [seat, expected] = RULES[request.kind](sales, request, answer);
  return [{ seat, expected }];
}
