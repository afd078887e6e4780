import type { Command } from 'commander';
import { addList, option } from '../route-command.ts';

export function addAuditCommand(program: Command): void {
  addList(
    program,
    'audit',
    'list the changes that staff made, the newest first',
    'GET /admin/audit',
    ['at', 'user_name', 'token_name', 'action', 'about', 'details'],
    {
      user_id: option('--user <user>', 'who made them'),
      about: option('--about <id>', 'an id or an order number that they concerned'),
    },
  );
}
