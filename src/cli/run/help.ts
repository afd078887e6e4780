/** What the help says below the options. docs/cli.md is made from it. */

export const SELECTOR_HELP = `
A selector is up to 20 requirements on labels, with commas between. A bed must meet them all.
  k=v, k==v, k in (a,b)   The label k has that value, or one of those
  k!=v, k notin (a,b)     It has another value, or is absent
  k, !k                   It is present, or is absent
  k>4, k<16               It is a whole number above or below that
Put quotes round a name with a space, and round any text with one of ,()=!<>&| or a quotation mark.`;

export const RUN_HELP = `
--bed, --key, --need and --match can be combined. For selectors, see: leasehold bed search --help

The command gets these variables:
  LEASEHOLD_RUN_ID   The run
  LEASEHOLD_BEDS     A JSON list of each bed's name, labels, devices and addresses: the named beds,
                     then those for --need, then one for each --match
  LEASEHOLD_BED      With a single bed, its name
A single bed's properties are variables too, such as LEASEHOLD_LABEL_BOARD, LEASEHOLD_DEVICE_DUT_CONSOLE and
LEASEHOLD_ADDRESS_0. Names are in capitals, with _ for anything but A to Z and digits.

When the command ends, whatever it left running is ended, and the beds are released once their jobs have ended.
On macOS a process whose parent has ended is found only in the command's session, and not at a terminal.
Leasehold's own messages go to standard error. The exit code is the command's, or else:
  1     An error, such as a bed that is not in the inventory. Also in place of 0, if something that the command
        started could not be ended: then nothing is released, and the beds are quarantined
  75    The command never started: the beds are taken or closed, or the wait ran out or could deadlock
  76    The command was ended because a lease was lost: at once if it was taken back, and within 5 s if the token
        was revoked. Its grace is then 60 s at most. It is also ended in time for a space's time limit, and for
        a bed's reclaim_after if the server does not answer
  124   --timeout ran out during the command or its jobs. Time in the queue does not count

INT, TERM, HUP or QUIT ends a wait, with 128 + the signal. Later it goes to the command's process group, and the
release does not wait for jobs. After a KILL, a waiter's place lapses in 30 s. A holder's watchdog ends all that the
command started, and releases only the beds that have a cleanup.

Holders carry on and waiters keep their places through a server outage of up to 15 minutes.`;
