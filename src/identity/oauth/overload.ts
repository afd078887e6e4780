import type Provider from 'oidc-provider';
import type { Logger } from 'pino';
import { refusalForTransientFault } from '../../http/envelope.ts';

/** The provider answers every fault with 500. One that will pass is 503, with the error code of RFC 6749, section 4.1.2.1. */
export function answerOverload(provider: Provider, log: Logger, onOtherFault: (error: unknown) => void): void {
  const overloaded = new WeakSet<object>();
  provider.on('server_error', (ctx, error) =>
    refusalForTransientFault(error, log) ? overloaded.add(ctx) : onOtherFault(error),
  );
  provider.use(async (ctx, next) => {
    await next().catch((error) => {
      if (!refusalForTransientFault(error, log)) throw error;
      overloaded.add(ctx);
    });
    // A redirect has already told the application.
    if (!overloaded.has(ctx) || ctx.status === 303) return;
    ctx.status = 503;
    ctx.set('retry-after', '1');
    if (!ctx.response.is('html'))
      ctx.body = { error: 'temporarily_unavailable', error_description: 'The server is busy.' };
  });
}
