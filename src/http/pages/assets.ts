/** The stylesheets, the scripts and the icon. Each address holds a hash of the content, so a browser may keep it for good. */
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { PACKAGE_ROOT } from '../../basics/package.ts';

interface Asset {
  readonly path: string;
  readonly type: string;
  readonly content: Buffer;
}

function readAsset(name: string, type: string, files: string[] = [name]): Asset {
  const content = Buffer.concat(files.map((file) => readFileSync(join(PACKAGE_ROOT, 'src/http/pages/assets', file))));
  return { path: `/assets/${hash('sha256', content).slice(0, 12)}/${name}`, type, content };
}

const SCRIPT = 'text/javascript; charset=utf-8';
const CSS = 'text/css; charset=utf-8';

export const STYLESHEET: Asset = readAsset('style.css', CSS);
export const ICON: Asset = readAsset('icon.svg', 'image/svg+xml');
export const CONSOLE_STYLESHEET: Asset = readAsset(
  'console.css',
  CSS,
  ['elements', 'frame', 'parts', 'timeline', 'lab'].map((name) => `console/${name}.css`),
);
export const LIVE_SCRIPT: Asset = readAsset('live.js', SCRIPT);
export const UPLOAD_SCRIPT: Asset = readAsset('upload.js', SCRIPT);

export function serveAssets(app: FastifyInstance): void {
  for (const { path, type, content } of [STYLESHEET, ICON, CONSOLE_STYLESHEET, LIVE_SCRIPT, UPLOAD_SCRIPT]) {
    app.get(path, (_request, reply) =>
      reply.type(type).header('cache-control', 'public, max-age=31536000, immutable').send(content),
    );
  }
}
