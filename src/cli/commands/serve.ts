import type { Command } from 'commander';
import type { Address } from '../../server/listen.ts';
import { DEFAULT_HOST, readSettings } from '../../settings/settings.ts';
import { wholeNumber } from '../api-command.ts';
import { stopRequested } from '../signals.ts';

export function addServeCommands(program: Command): void {
  program
    .command('serve')
    .description('run the server, on a private PostgreSQL cluster unless DATABASE_URL is set')
    .option('--no-workers', 'leave the sending of jobs to `leasehold work`')
    .action(async ({ workers }: { workers: boolean }) => {
      const settings = readSettings(process.env);
      const stopped = stopRequested();
      (await import('../../runtime/v8.ts')).tuneForServing();
      const [{ serve }, { createLog }] = await Promise.all([
        import('../../server/serve.ts'),
        import('../../runtime/log.ts'),
      ]);
      const server = await serve(settings, createLog(), { workers });
      const publicUrl = server.app.services.publicUrl();
      const lines = [
        `Leasehold is serving on ${server.url}`,
        `  Console:  ${publicUrl}/console`,
        `  API docs: ${publicUrl}/docs`,
      ];
      if (server.passwordLink)
        lines.push(`  Set the password of "admin" (this link works once): ${server.passwordLink}`);
      console.log(lines.join('\n'));
      await stopped;
      await server.stop();
    });

  program
    .command('work')
    .description('run the workers alone, beside a `serve --no-workers`')
    .option(
      '--host <address>',
      'where to serve /healthz, /readyz and /metrics; 0.0.0.0 admits other machines',
      DEFAULT_HOST,
    )
    .option(
      '--port <port>',
      'the port for them; 0 takes any free one, so that workers can share a machine',
      wholeNumber,
      0,
    )
    .action(async (address: Address) => {
      const settings = readSettings(process.env);
      const stopped = stopRequested();
      const [{ work }, { createLog }] = await Promise.all([
        import('../../server/work.ts'),
        import('../../runtime/log.ts'),
      ]);
      const running = await work(settings, createLog(), address);
      console.log(`Leasehold is working for ${running.publicUrl}\n  Health and metrics: ${running.url}`);
      await stopped;
      await running.stop();
    });

  program
    .command('demo')
    .description('start a throwaway server and show what it does')
    .option('--keep', 'then fill its console with customers and a lab, and serve it until Ctrl-C')
    .action(async (options: { keep?: boolean }) => (await import('../demo/run-demo.ts')).runDemo(options));
}
