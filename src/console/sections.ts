import type { Services } from '../services.ts';
import { applications } from './admin/applications.ts';
import type { Section } from './shell/section.ts';

/** Within each group, the navigation has this order. */
export function consoleSections(_services: Services): Section[] {
  return [applications];
}
