const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };

export const DURATION_ADVICE = 'Write it as 90s, 10m, 2h or 1h30m.';

/** Reads `90`, `90s`, `10m` or `1h30m`. Gives nothing for any other text. */
export function secondsIn(text: string): number | undefined {
  const spelled = /^\d+$/.test(text) ? `${text}s` : text.toLowerCase();
  if (!/^(\d+(\.\d+)?[smhd])+$/.test(spelled)) return undefined;
  const parts = [...spelled.matchAll(/([\d.]+)(\w)/g)];
  return Math.ceil(parts.reduce((sum, [, amount, unit = 's']) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 1), 0));
}
