import { writeSync } from 'node:fs';
import type { DestinationStream } from 'pino';

const MAX_WAITING_BYTES = 1024 * 1024;
const RETRY_MS = 100;

/**
 * Writes each line at once if it can. If not, as on a full disk, lines wait, and those that find no room are counted and
 * dropped. Serving matters more than its log, and pino's own destination would hang and then end the process.
 */
export class LogDestination implements DestinationStream {
  readonly #fd: number;
  readonly #waiting: Buffer[] = [];
  #waitingBytes = 0;
  #dropped = 0;

  constructor(fd: number) {
    this.#fd = fd;
  }

  write(line: string): void {
    if (this.#waitingBytes > MAX_WAITING_BYTES) {
      this.#dropped++;
      return;
    }
    const bytes = Buffer.from(line);
    this.#waitingBytes += bytes.length;
    if (this.#waiting.push(bytes) === 1) this.#flush();
  }

  #flush(): void {
    try {
      for (let bytes = this.#waiting[0]; bytes; bytes = this.#waiting[0]) {
        const written = writeSync(this.#fd, bytes);
        this.#waitingBytes -= written;
        if (written < bytes.length) this.#waiting[0] = bytes.subarray(written);
        else this.#waiting.shift();
      }
    } catch {
      setTimeout(() => this.#flush(), RETRY_MS).unref();
      return;
    }
    const dropped = this.#dropped;
    if (dropped === 0) return;
    this.#dropped = 0;
    this.write(`${JSON.stringify({ level: 40, time: new Date(), dropped, msg: 'The log could not be written' })}\n`);
  }
}
