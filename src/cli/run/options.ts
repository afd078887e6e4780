/** The options that `run` shares with `bed acquire` and `lock`. */

import { type Command, InvalidArgumentError, Option, type OptionValues } from 'commander';
import { DURATION_ADVICE, secondsIn } from '../../basics/duration.ts';
import type { BedRequest, Labels } from '../../client/beds.ts';
import { wholeNumber } from '../api-command.ts';

const DAY_SECONDS = 86_400;

function durationUpTo(mostSeconds: number, most: string): (text: string) => number {
  return (text) => {
    const seconds = secondsIn(text);
    if (seconds === undefined) throw new InvalidArgumentError(DURATION_ADVICE);
    if (seconds > mostSeconds) throw new InvalidArgumentError(`It must be ${most} or less.`);
    return seconds;
  };
}

export const duration = durationUpTo(DAY_SECONDS, 'a day');
/** A timer holds little more. */
export const timeLimit = durationUpTo(24 * DAY_SECONDS, '24 days');

export function repeatable(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

function addLabel(text: string, earlier: Labels = {}): Labels {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Write it as label=value.');
  const [name, value] = [text.slice(0, split), text.slice(split + 1)];
  if (Object.hasOwn(earlier, name) && earlier[name] !== value) {
    throw new InvalidArgumentError(`Each bed must have every label, and none has two values of ${name}.`);
  }
  return { ...earlier, [name]: value };
}

export function withNeed(command: Command): Command {
  return command
    .option('--need <label=value>', 'a label that a bed must have; repeat it for several', addLabel)
    .option('--match <selector>', "a bed such as 'board in (rpi4,rpi5),rev!=v2'; repeat it for another", repeatable);
}

export function withGrace(command: Command): Command {
  return command.option('--grace <time>', 'how long the command gets between TERM and KILL', duration, 10);
}

function refuseHours(): never {
  throw new InvalidArgumentError(NO_TIME_LIMIT);
}

export const NO_TIME_LIMIT = 'Beds have no time limit and are released by their run.';

export function withRequestOptions(command: Command): Command {
  return withNeed(command)
    .option('--count <count>', 'how many beds for --need, or for the only --match; the default is 1', wholeNumber)
    .option(
      '--device <device>',
      'only this device or address of the first bed named; repeat it for several',
      repeatable,
    )
    .option('--wait', 'queue if they are taken, for up to a day')
    .option('--wait-for <time>', 'queue for up to this long, such as 10m', duration)
    .option(
      '--priority <number>',
      'a higher one is served first, up to the limit that an admin has set for you',
      wholeNumber,
    )
    .option('--label <text>', "what the run is for, which the bed's owner sees")
    .addOption(new Option('--hours <hours>').argParser(refuseHours).hideHelp());
}

export function requestFrom({ need, match, count, wait, waitFor, label, priority }: OptionValues): BedRequest {
  return { need, match, count, label, priority, wait_seconds: waitFor ?? (wait ? DAY_SECONDS : undefined) };
}

export function namedBeds([bed, ...others]: readonly string[], { device }: OptionValues): BedRequest {
  if (device && bed === undefined) throw new Error('--device goes with a bed that is named.');
  return { bed, devices: device, beds: others.length > 0 ? others : undefined };
}
