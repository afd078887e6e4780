import type { Command } from 'commander';
import { readSettings } from '../../settings.ts';
import { stopRequested } from '../signals.ts';

export function addServeCommands(program: Command): void {
  program
    .command('serve')
    .description('run the server, on a private PostgreSQL cluster unless DATABASE_URL is set')
    .action(async () => {
      const settings = readSettings(process.env);
      const stopped = stopRequested();
      const [{ serve }, { createLog }] = await Promise.all([import('../../serve.ts'), import('../../log.ts')]);
      const server = await serve(settings, createLog());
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
}
