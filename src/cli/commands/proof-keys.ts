import type { Command } from 'commander';
import { callsApi } from '../api-command.ts';
import { table } from '../output.ts';

export function addProofKeyCommands(proofKey: Command): void {
  callsApi(
    proofKey.command('list').description('list the public keys, the newest first'),
    ({ api }) => api.call('GET /admin/proof-keys'),
    ({ keys }) => table(keys, ['kid', 'created_at', 'public_key']),
  );
  callsApi(
    proofKey.command('rotate').description('make a new key; older ones still sign for programs that name them'),
    ({ api }) => api.call('POST /admin/proof-keys'),
  );
  callsApi(
    proofKey
      .command('retire <kid>')
      .description('destroy a key, which locks out the programs that trust no other')
      // A kid is base64url, and so may begin with a dash.
      .allowUnknownOption(),
    ({ api, argument }) => api.call('DELETE /admin/proof-keys/:kid', { params: { kid: argument } }),
  );
}
