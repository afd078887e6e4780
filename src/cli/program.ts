/** Every command imports what is heavy only when it runs, which keeps `--help` and the API commands quick to start. */
import { Command } from 'commander';
import { VERSION } from '../basics/package.ts';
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

const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Running:': [addServeCommands, addDatabaseCommands, addPruneCommand],
  'Accounts:': [addLoginCommands, addAccountCommands, addProviderCommands, addAuditCommand],
  'Licences:': [addLicensingCommands, addImportCommands],
  'Locks:': [addLockCommands],
  'Labs:': [addBedCommands, addReservationCommands, addJobCommands],
  'Subscriptions:': [addSubscriptionCommands],
  'Events:': [addWebhookCommands, addMailCommands],
};

export function buildProgram(): Command {
  const program = new Command('leasehold')
    .description('Who may use this now? One holder at a time, with a fencing token.')
    .version(VERSION)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for usage.');
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of adders) add(program);
  }
  return program;
}
