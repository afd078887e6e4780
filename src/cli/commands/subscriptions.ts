import type { Command } from 'commander';

export function addSubscriptionCommands(_program: Command): void {}
