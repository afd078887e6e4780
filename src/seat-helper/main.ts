#!/usr/bin/env node
/** The command of the package leasehold-client. It has no top-level await, since the executable is CommonJS. */
import { Command, InvalidArgumentError } from 'commander';
import { proxiedFetch } from '../cli/proxy.ts';
import { FileStore, LicenseClient } from '../client/index.ts';
import { fieldNames, REQUESTS } from './requests.ts';
import { serveParent } from './serve.ts';

interface Flags {
  readonly url: string;
  readonly clientId: string;
  readonly deviceName?: string;
  readonly builtAt?: string;
  readonly proofKey?: readonly string[];
  readonly store?: string;
}

function clientOf({ proofKey, store, ...options }: Flags): LicenseClient {
  return new LicenseClient({
    ...options,
    fetch: proxiedFetch(options.url),
    proofKeys: proofKey?.map((x) => ({ kty: 'OKP', crv: 'Ed25519', x })),
    store: store ? new FileStore(store) : undefined,
  });
}

function addProofKey(x: string, earlier: readonly string[] = []): string[] {
  if (!/^[\w-]{43}$/.test(x)) throw new InvalidArgumentError("Give the public key's x, which has 43 characters.");
  return [...earlier, x];
}

const requestHelp = Object.entries(REQUESTS).map(
  ([name, request]) => `  ${[name, ...fieldNames(request)].join(' ')}\n      ${request.summary}`,
);

const program = new Command('leasehold-client').description("Leasehold's licence client, for programs in any language");
program
  .command('seat')
  .description('hold a seat for the program that starts this, speaking JSON lines on standard input and output')
  .requiredOption('--url <address>', "the server's public address")
  .requiredOption('--client-id <id>', "the application's client_id")
  .option('--device-name <name>', 'what the customer sees in their list of devices')
  .option('--built-at <date>', 'when this version of your program was built, such as 2027-01-04')
  .option(
    '--proof-key <x>',
    'trust only leases signed by this key, the x of `leasehold proof-key list`; repeat it for more keys',
    addProofKey,
  )
  .option('--store <directory>', "where the sign-in and loans are kept (default: in the user's data directory)")
  .addHelpText(
    'after',
    '\nIt honours HTTPS_PROXY and NO_PROXY. NODE_EXTRA_CA_CERTS names a file of more authorities to trust.',
  )
  .addHelpText('after', `\nRequests, each a line such as {"do": "may_work", "max_ms": 500}:\n${requestHelp.join('\n')}`)
  .action((flags: Flags) => serveParent(clientOf(flags)));

program.parseAsync().catch((error: Error) => program.error(`error: ${error.message}`));
