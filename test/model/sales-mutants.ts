export const mutants = [
  {
    name: 'two servers activate a code without locking it',
    file: 'src/licensing/codes/activation.ts',
    find: ' for update of c',
    replace: '',
  },
  {
    name: 'a device gets a trial for each user',
    file: 'src/licensing/authorizations/trials.ts',
    find: 'hashId(device_id)',
    replace: 'hashId(device_id + userId)',
  },
  {
    name: 'an import keeps the rows that clash with nothing',
    file: 'src/licensing/import/store.ts',
    find: 'refuseLines(problems) ?? fresh',
    replace: 'fresh',
  },
  {
    name: 'an extension counts from now',
    file: 'src/licensing/authorizations/extension.ts',
    find: 'least(greatest(expires_at, now) +',
    replace: 'least(now +',
  },
  {
    name: 'a proof carries no features',
    file: 'src/licensing/proofs/signer.ts',
    find: '(select features from products where id = a.product_id)',
    replace: 'array[]::text[] as features',
  },
  {
    name: 'a rotation locks out a program that pins the old key',
    file: 'src/licensing/proofs/signer.ts',
    find: 'request.proof_kids?.includes(kid)',
    replace: 'false',
  },
  {
    name: 'a repeated trial is announced again',
    file: 'src/licensing/authorizations/trials.ts',
    find: '  return readEntitlement(',
    replace:
      "  if (started.length === 0) announce(tx, 'authorization.activated', [own.id]);\n  return readEntitlement(",
  },
  {
    name: 'a repeated revocation is announced again',
    file: 'src/licensing/authorizations/status.ts',
    find: 'where due <> status',
    replace: '',
  },
];
