import Type from 'typebox';
import { operation } from '../../http/operation.ts';
import { Nothing } from '../../http/schemas.ts';
import { listProofKeys, ProofKey, retireProofKey, rotateProofKey } from '../../identity/oauth/proof-keys.ts';

export const proofKeyOperations = [
  operation({
    route: 'GET /admin/proof-keys',
    summary: 'List the public keys of lease proofs, the newest first',
    answer: Type.Object({ keys: Type.Array(ProofKey) }),
    run: async (tx) => ({ keys: await listProofKeys(tx) }),
  }),
  operation({
    route: 'POST /admin/proof-keys',
    summary: 'Make a new key. Older ones still sign for programs that name them',
    description:
      'Up to 20 are kept. The server signs with the newest that a program names in `proof_kids`, or else with its ' +
      'newest.',
    answer: ProofKey,
    run: (tx) => rotateProofKey(tx),
  }),
  operation({
    route: 'DELETE /admin/proof-keys/:kid',
    summary: 'Destroy a key, which locks out the programs that trust no other',
    answer: Nothing,
    refusals: ['proof_key_not_found', 'proof_key_in_use'],
    run: (tx, _, { params }) => retireProofKey(tx, params.kid),
  }),
];
