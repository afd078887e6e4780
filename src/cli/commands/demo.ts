import type { Command } from 'commander';

export function addDemoCommands(program: Command): void {
  program
    .command('demo')
    .description('start a throwaway server and show what it does')
    .action(async () => (await import('../demo/demo.ts')).runDemo());
}
