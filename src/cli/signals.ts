/** Resolves at the first SIGTERM or SIGINT. Later ones are ignored, since npm passes on the terminal's Ctrl-C again. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve());
  });
}
