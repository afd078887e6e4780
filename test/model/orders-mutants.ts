export const mutants = [
  {
    name: 'a late statement undoes a later one',
    file: 'src/licensing/orders/statement.ts',
    find: 'stored && !outranks(item, stored)',
    replace: 'false',
  },
  {
    name: 'on a tie, a payment outranks its refund',
    file: 'src/licensing/orders/items.ts',
    find: "Number(status !== 'active')",
    replace: "Number(status === 'active')",
  },
  {
    name: 'a lower quantity takes a used code before an unused one',
    file: 'src/licensing/orders/fulfilment.ts',
    find: 'authorization_id is null, authorization_id, id',
    replace: 'id',
  },
  {
    name: 'a shop undoes a status that staff set',
    file: 'src/licensing/authorizations/status.ts',
    find: 'coalesce(staff_status, (',
    replace: 'coalesce((',
  },
  {
    name: 'a later build runs on a licence whose updates have ended',
    file: 'src/licensing/seats/updates.ts',
    find: 'Date.parse(builtAt) <= updatesUntil',
    replace: 'true',
  },
  {
    name: 'a code that an account has redeemed is still a key',
    file: 'src/licensing/codes/activation.ts',
    find: 'where is_key and id',
    replace: 'where id',
  },
];
