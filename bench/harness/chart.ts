import { figure } from './bench.ts';

export interface BarGroup {
  readonly title: string;
  readonly bars: [label: string, value: number][];
}

const [WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW] = [720, 250, 390, 26];

/** Horizontal bars on one scale, in colours that read on a light page and a dark one. */
export function barChart(groups: BarGroup[]): string {
  const longest = Math.max(...groups.flatMap(({ bars }) => bars.map(([, value]) => value)));
  const parts: string[] = [];
  let y = 0;
  for (const { title, bars } of groups) {
    y += ROW;
    parts.push(`<text y="${y}" font-weight="600">${title}</text>`);
    for (const [label, value] of bars) {
      y += ROW;
      const width = Math.round((BAR_WIDTH * value) / longest);
      parts.push(
        `<text y="${y}">${label}</text>`,
        `<rect x="${LABEL_WIDTH}" y="${y - 14}" width="${width}" height="18" rx="3" fill="${label.startsWith('Leasehold') ? '#2f81f7' : '#9aa4af'}"/>`,
        `<text x="${LABEL_WIDTH + width + 8}" y="${y}">${figure(value)}</text>`,
      );
    }
    y += ROW / 2;
  }
  const style = 'font-family="system-ui, sans-serif" font-size="14" fill="#768390"';
  const head = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}" ${style}>`;
  return `${[head, '<title>Leasehold and etcd, side by side</title>', ...parts, '</svg>'].join('\n')}\n`;
}
