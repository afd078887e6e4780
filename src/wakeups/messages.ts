/** Topics as they travel between processes: the sender's id, then each topic on a line of its own. */
import { randomUUID } from 'node:crypto';
import { EVERY_TOPIC, type Wake } from './wakeups.ts';

export const CHANNEL = 'leasehold_wakeups';

/** PostgreSQL refuses a notification of 8000 bytes. */
const MESSAGE_BYTES = 7900;
const TOPIC_BYTES = 4000;

export class Messages {
  readonly #sender = randomUUID();

  pack(topics: Iterable<string>): string[] {
    const messages: string[] = [];
    let room = 0;
    for (const topic of topics) {
      const fitsOnLine = Buffer.byteLength(topic) <= TOPIC_BYTES && !topic.includes('\n');
      const line = `\n${fitsOnLine ? topic : EVERY_TOPIC}`;
      const bytes = Buffer.byteLength(line);
      if (bytes > room) {
        messages.push(this.#sender);
        room = MESSAGE_BYTES - this.#sender.length;
      }
      messages[messages.length - 1] += line;
      room -= bytes;
    }
    return messages;
  }

  /** A sender also hears its own messages, whose topics it has woken already. */
  unpack(message: string, wake: Wake): void {
    if (message.startsWith(this.#sender)) return;
    for (const topic of message.split('\n').slice(1)) wake(topic);
  }
}
