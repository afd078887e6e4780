import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import { FairSlots } from '../basics/fair-slots.ts';
import { bearerToken } from './call.ts';

declare module 'fastify' {
  interface FastifyRequest {
    bodyText: string;
  }
}

/** A longer text may take several milliseconds to parse and validate. */
const QUICK_TEXT_LENGTH = 64 * 1024;

/**
 * Makes JSON the only type of body. Nothing else runs while a body is parsed, so long ones are parsed one at a time,
 * and after each the other requests get as much time as it took.
 */
export function parseJsonBodies(app: FastifyInstance): void {
  const parseJson = app.getDefaultJsonParser('error', 'error');
  const longTexts = new FairSlots({ slots: 1, maxWaiting: 1024 });
  app.decorateRequest('bodyText', '');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>('application/json', { parseAs: 'string' }, (request, text, done) => {
    request.bodyText = text;
    // Many HTTP clients name JSON as the type of a request that has no body.
    if (text === '') return done(null, undefined);
    if (text.length <= QUICK_TEXT_LENGTH) return parseJson(request, text, done);
    const parseAndPause = async (): Promise<void> => {
      const start = performance.now();
      if (!request.raw.socket.destroyed) parseJson(request, text, done);
      await sleep(performance.now() - start);
    };
    longTexts.run(bearerToken(request) ?? '', parseAndPause).catch(done);
  });
}
