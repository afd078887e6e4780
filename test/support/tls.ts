import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { temporaryDirectory } from './cli.ts';

/** The paths of a certificate for this name, which is its own authority, and of its key. */
export function makeCertificate(t, name) {
  const directory = temporaryDirectory(t);
  const [cert, key] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=${name}`.split(' ');
  const names = ['-addext', `subjectAltName=DNS:${name}`];
  execFileSync('openssl', [...request, ...names, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  return { cert, key };
}
