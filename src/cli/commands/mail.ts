import type { Command } from 'commander';
import { addCall, addList, argument, option } from '../route-command.ts';

export function addMailCommands(program: Command): void {
  const mail = program.command('mail').description('what the server has mailed');
  addList(
    mail,
    'list',
    "list the last week's mails, the newest first",
    'GET /admin/mails',
    ['created_at', 'email', 'kind', 'status', 'note'],
    { email: option('--email <address>'), status: option('--status <status>', 'waiting, sent, skipped or failed') },
  );
  addCall(
    mail,
    'test <address>',
    'send a test mail',
    'POST /admin/mails/test',
    { email: argument },
    () => 'It is queued. See how it went with: leasehold mail list',
  );
}
