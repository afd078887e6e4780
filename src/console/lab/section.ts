import { jobs, jobsSummary } from '../jobs/jobs.ts';
import { sideBySide } from '../shell/parts.ts';
import type { Section } from '../shell/section.ts';
import { bed } from './bed.ts';
import { board } from './board.ts';
import { BEDS, JOBS, QUEUE } from './parts.ts';
import { queue, queueSummary } from './queue.ts';

const ROWS_IN_OVERVIEW = 5;

export const lab: Section = {
  roles: ['member', 'admin'],
  navigation: [BEDS, QUEUE, JOBS].map((link) => ({ ...link, group: 'Lab' })),
  routes: [board, bed, queue, ...jobs],
  overview: async (page) =>
    sideBySide(await queueSummary(page, ROWS_IN_OVERVIEW), await jobsSummary(page, ROWS_IN_OVERVIEW)),
};
