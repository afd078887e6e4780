/**
 * One order's life: what a shop states, what staff do, and what its buyers then have. It shares no code with the product.
 *
 * An item's codes are numbered in the order in which they were made. Times are days from the start, and null is never.
 */
export const NO_ORDER = { placed: false, refunded: false, items: {}, redeemed: 0, today: 0 };
export const GRACE_DAYS = 1;

const KEY = 'key';
const SEVERITY = ['active', 'disabled', 'cancelled', 'refunded'];
const isUsed = ({ owner }) => owner !== null;
const isOn = (order, item) => item.status === 'active' && !order.refunded;

function wins(stated, stored) {
  if (stated.version !== stored.version) return stated.version > stored.version;
  if ((stated.status === 'active') !== (stored.status === 'active')) return stored.status === 'active';
  if (stated.end !== stored.end) return (stated.end ?? Infinity) > (stored.end ?? Infinity);
  return SEVERITY.indexOf(stated.status) > SEVERITY.indexOf(stored.status);
}

function statusOf(order, item, code) {
  if (!isUsed(code)) return isOn(order, item) && !code.surplus ? 'unused' : 'voided';
  return code.staff ?? (item.status === 'active' && code.surplus ? 'cancelled' : item.status);
}

function fitQuantity(order, item) {
  while (isOn(order, item) && item.codes.length < item.quantity) {
    item.codes.push({
      owner: null,
      turn: null,
      surplus: false,
      staff: null,
      product: item.product,
      end: item.end,
      updates: item.updates,
    });
  }
  const weight = (code) => (code.surplus ? 1e6 : 0) + (code.turn ?? 1e3 + item.codes.indexOf(code));
  const ranked = item.codes.toSorted((a, b) => weight(a) - weight(b));
  for (const [place, code] of ranked.entries()) code.surplus = place >= item.quantity;
}

function summary(order) {
  const good = (item) => item.codes.filter((code) => ['unused', 'active'].includes(statusOf(order, item, code))).length;
  const summarise = ([id, { codes, ...item }]) => [id, { ...item, good: good({ ...item, codes }) }];
  return Object.fromEntries(Object.entries(order.items).map(summarise));
}

/** Each rule changes its own copy of the order, and returns the answer. */
const RULES = {
  state(order, { version, items }) {
    order.placed = true;
    for (const { id, ...fields } of items) {
      const [stated, stored] = [{ ...fields, version }, order.items[id]];
      if (stored && !wins(stated, stored)) continue;
      order.items[id] = { ...stated, codes: stored?.codes ?? [] };
      for (const code of order.items[id].codes) {
        if (stated.product !== stored.product) code.product = stated.product;
        if (stated.end !== stored.end) code.end = stated.end;
        code.updates = stated.updates;
      }
      fitQuantity(order, order.items[id]);
    }
    return summary(order);
  },

  refund(order, { lift }) {
    if (!order.placed) return { error: 'order_not_found' };
    order.refunded = !lift;
    for (const item of Object.values(order.items)) {
      for (const code of item.codes.filter(isUsed)) {
        if (!lift) code.staff = 'refunded';
        else if (code.staff === 'refunded') code.staff = null;
      }
      fitQuantity(order, item);
    }
    return {};
  },

  activate(order, { user }, item, code) {
    if (statusOf(order, item, code) === 'voided') return { error: 'code_not_found' };
    if (!isUsed(code)) Object.assign(code, { owner: user, turn: order.redeemed++ });
    if (code.owner === KEY) code.owner = user;
    return code.owner === user ? { product: code.product, end: code.end } : { error: 'code_already_used' };
  },

  key(order, _, item, code) {
    if (statusOf(order, item, code) === 'unused') Object.assign(code, { owner: KEY, turn: order.redeemed++ });
    return code.owner === KEY ? {} : { error: 'invalid_grant' };
  },

  change(order, { changes: { status, ...terms } }, item, code) {
    Object.assign(code, terms, status && { staff: status === 'active' ? null : status });
    return { status: statusOf(order, item, code) };
  },

  wait(order) {
    order.today++;
    return {};
  },

  /** A program takes the seat and gives it back. */
  run(order, { user, built }, item, code) {
    if (code.owner !== user) return { error: 'authorization_not_found' };
    if (statusOf(order, item, code) !== 'active') return { error: 'authorization_inactive' };
    if (order.today >= (code.end ?? Infinity) + GRACE_DAYS)
      return { error: 'authorization_inactive', reason: 'expired' };
    if ((built ?? Infinity) > (code.updates ?? Infinity)) return { error: 'version_not_covered' };
    return {};
  },

  list(order) {
    const view = (item) => (code) => {
      const { owner, product, end } = code;
      return { status: statusOf(order, item, code), owner, product, end };
    };
    return Object.fromEntries(Object.entries(order.items).map(([id, item]) => [id, item.codes.map(view(item))]));
  },
};

export function outcomes(before, request) {
  const order = structuredClone(before);
  const item = order.items[request.item];
  const expected = RULES[request.kind](order, request, item, item?.codes[request.code]);
  // A key that is claimed between its sign-in and its tokens gets none.
  const overtaken = request.kind === 'key' ? [{ seat: order, expected: { error: 'invalid_grant' } }] : [];
  return [{ seat: order, expected }, ...overtaken];
}
