import type { Command } from 'commander';

export function addDemoCommands(program: Command): void {
  program
    .command('demo')
    .description('start a throwaway server and show what it does')
    .option('--keep', 'then fill its console with customers and a lab, and serve it until Ctrl-C')
    .action(async (options: { keep?: boolean }) => (await import('../demo/run-demo.ts')).runDemo(options));
}
