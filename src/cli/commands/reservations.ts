import type { Command } from 'commander';

export function addReservationCommands(_program: Command): void {}
