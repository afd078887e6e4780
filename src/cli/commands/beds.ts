import type { Command } from 'commander';

export function addBedCommands(_program: Command): void {}
