import type { PageRoute } from '../../http/pages/routes.ts';
import type { Services } from '../../services.ts';

export const accountPages = (_services: Services): PageRoute[] => [];
