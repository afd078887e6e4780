#!/usr/bin/env node
/** Every command imports what is heavy only when it runs, which keeps `--help` and the API commands quick to start. */
import { Command } from 'commander';
import { VERSION } from '../basics/package.ts';
import { REFUSALS } from '../basics/refusals.ts';
import { LeaseholdError } from '../client/errors.ts';
import { addAccountCommands } from './commands/accounts.ts';
import { addAuditCommand } from './commands/audit.ts';
import { addBedCommands } from './commands/beds.ts';
import { addDatabaseCommands } from './commands/database.ts';
import { addImportCommands } from './commands/import.ts';
import { addJobCommands } from './commands/jobs.ts';
import { addLicensingCommands } from './commands/licensing.ts';
import { addLockCommands } from './commands/locks.ts';
import { addLoginCommands } from './commands/login.ts';
import { addMailCommands } from './commands/mail.ts';
import { addProviderCommands } from './commands/providers.ts';
import { addPruneCommand } from './commands/prune.ts';
import { addReservationCommands } from './commands/reservations.ts';
import { addServeCommands } from './commands/serve.ts';
import { addSubscriptionCommands } from './commands/subscriptions.ts';
import { addWebhookCommands } from './commands/webhooks.ts';
import { printable } from './output.ts';

const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Running:': [addServeCommands, addDatabaseCommands, addPruneCommand],
  'Accounts:': [addLoginCommands, addAccountCommands, addProviderCommands, addAuditCommand],
  'Licences:': [addLicensingCommands, addImportCommands],
  'Locks:': [addLockCommands],
  'Labs:': [addBedCommands, addReservationCommands, addJobCommands],
  'Subscriptions:': [addSubscriptionCommands],
  'Events:': [addWebhookCommands, addMailCommands],
};

function describe(error: unknown): string[] {
  if (!(error instanceof LeaseholdError)) return (error instanceof Error ? error.message : String(error)).split('\n');
  const meanings: Record<string, readonly [number, string]> = REFUSALS;
  const { reason, detail = meanings[error.code]?.[1], fix } = error.body;
  return [
    `${error.code}${reason ? ` (${reason})` : ''}${detail ? `: ${detail}` : ''}`,
    ...(fix ? [`fix: ${fix}`] : []),
  ];
}

const program = new Command('leasehold')
  .description('Who may use this now? One holder at a time, with a fencing token.')
  .version(VERSION)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.');
for (const [heading, adders] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const add of adders) add(program);
}

await program.parseAsync().catch((error) => {
  console.error(`error: ${describe(error).map(printable).join('\n')}`);
  process.exitCode = 1;
});
