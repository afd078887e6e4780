/** The quick way between processes. It drops what it cannot send, because PostgreSQL carries every topic as well. */
import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { CHANNEL, Messages } from './messages.ts';
import { SendBuffer } from './send-buffer.ts';
import type { Relay, Wake } from './wakeups.ts';

const RECONNECT_MS = 500;
const SILENCE_MS = 5000;
const PAUSE_MS = 1;

/** Connects in the background, so that a server starts whether or not Redis is up. */
export function openRedisRelay(url: string, wake: Wake, log: Logger): Relay {
  const messages = new Messages();
  let reported = false;
  const report = (err: unknown): void => {
    if (!reported) log.warn({ err }, 'Redis is out of reach. Wake-ups go through PostgreSQL until it is back');
    reported = true;
  };
  const connect = (): Redis =>
    new Redis(url, {
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      autoResubscribe: false,
      retryStrategy: () => RECONNECT_MS,
      socketTimeout: SILENCE_MS,
      keepAlive: SILENCE_MS,
      disconnectTimeout: 0,
    }).on('error', report);

  const [publisher, subscriber] = [connect(), connect()];
  subscriber.on('message', (_channel, message) => messages.unpack(message, wake));
  subscriber.on('ready', () =>
    subscriber.subscribe(CHANNEL).then(() => {
      reported = false;
      log.info('Wake-ups go through Redis');
    }, report),
  );
  const buffer = new SendBuffer(async (topics) => {
    if (publisher.status !== 'ready') return;
    await Promise.all(messages.pack(topics).map((message) => publisher.publish(CHANNEL, message))).catch(report);
  }, PAUSE_MS);

  return {
    send: (topic) => buffer.add(topic),
    async close() {
      reported = true;
      publisher.disconnect();
      subscriber.disconnect();
    },
  };
}
