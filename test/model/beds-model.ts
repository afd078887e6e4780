/** What beds that look after themselves should do. It shares no code with the product. Times are in seconds. */
export const CHECK_EVERY = 100;
export const RECLAIM_AFTER = 60;
export const PRIORITY_LIMITS = { bob: 2, carol: 1 };
const SILENT = 300;
const AGED = 1800;

/** In the inventory's order. Alice owns them all. */
export const BEDS = {
  a: { labels: { board: 'pi', rev: '1' }, cleanup: true, check: true, reclaim: true },
  b: { labels: { board: 'pi', rev: '2' }, cleanup: true },
  c: { labels: { board: 'imx', rev: '2' }, access: ['bob'], reclaim: true },
  d: { labels: { board: 'imx' }, check: true },
};

/** Selectors that overlap, and the beds that each fits. */
export const SELECTORS = {
  'board in (pi,imx)': 'abcd',
  'rev!=2': 'ad',
  'board=pi,rev notin (2,3)': 'a',
  'rev>1': 'bc',
  rev: 'abc',
};

const oversees = (user) => user === 'alice' || user === 'admin';
const isListed = (name, user) => oversees(user) || (BEDS[name].access?.includes(user) ?? true);
const isClosed = (bed) => bed.maintenance || bed.quarantined;

const runsCommand = (lab, { stop, seen }) => stop > 0 && lab.now - seen < SILENT;
const waitersFor = (lab, name) => lab.queue.filter(({ bed }) => bed === name).sort((a, b) => b.priority - a.priority);

/** A bed drains while the command of its former holder stops. A reclaimed holder has stopped already. */
function leave(lab, name, { reclaimed = false } = {}) {
  const { holder } = lab.beds[name];
  const stopping = !reclaimed && runsCommand(lab, holder) ? { ...holder, until: lab.now + holder.stop } : undefined;
  Object.assign(lab.beds[name], { holder: undefined, stopping, dirty: BEDS[name].cleanup });
}

/** An old waiter that is overtaken goes ahead of every priority. */
function serve(lab, waiter) {
  for (const passed of lab.queue.slice(0, lab.queue.indexOf(waiter))) {
    if (passed.bed === waiter.bed && lab.now - passed.since >= AGED) passed.priority = Number.MAX_SAFE_INTEGER;
  }
  lab.queue = lab.queue.filter((each) => each !== waiter);
  grant(lab, [waiter.bed], waiter);
}

/** What Leasehold does by itself, as soon as it can. */
function settle(lab) {
  for (const [name, bed] of Object.entries(lab.beds)) {
    if (bed.stopping?.until <= lab.now) bed.stopping = undefined;
    if (bed.stillRunning) continue;
    if (bed.holder?.reclaimable && lab.now - bed.holder.seen >= RECLAIM_AFTER) leave(lab, name, { reclaimed: true });
    if (bed.holder || bed.job || bed.stopping) continue;
    const [waiter] = waitersFor(lab, name);
    if (bed.dirty) bed.job = 'cleanup';
    else if (waiter && !isClosed(bed)) serve(lab, waiter);
    else if (BEDS[name].check && lab.now >= bed.checkDue && !bed.maintenance) {
      Object.assign(bed, { job: 'check', checkDue: lab.now + CHECK_EVERY });
    }
  }
  return lab;
}

export const newLab = () =>
  settle({ now: 0, queue: [], beds: Object.fromEntries(Object.keys(BEDS).map((name) => [name, { checkDue: 0 }])) });

function grant(lab, names, { name: run, lineage = run, user, agrees }) {
  for (const name of names) {
    lab.beds[name].holder = { run, lineage, user, seen: lab.now, reclaimable: agrees && BEDS[name].reclaim };
  }
  return `granted ${names}`;
}

const isFree = (lab, name, user) => {
  const bed = lab.beds[name];
  return isListed(name, user) && !(isClosed(bed) || bed.dirty || bed.holder || bed.job || bed.stopping);
};

const WORTH_A_WAIT = ['held', 'cleaning', 'draining'];

/** Each changes the lab, and gives the right answer. */
const COMMANDS = {
  acquire(lab, command) {
    const { bed: name, user } = command;
    const bed = lab.beds[name];
    if (!isListed(name, user) || (isClosed(bed) && !oversees(user))) return 'closed';
    if (bed.dirty) return 'cleaning';
    if (bed.holder || bed.job) return 'held';
    return bed.stopping ? 'draining' : grant(lab, [name], command);
  },
  /** A person joins the queue, and never polls. */
  queue(lab, command) {
    if (command.priority > PRIORITY_LIMITS[command.user]) return 'priority_too_high';
    const answer = COMMANDS.acquire(lab, command);
    if (!WORTH_A_WAIT.includes(answer)) return answer;
    lab.queue.push({ ...command, since: lab.now });
    return 'waiting';
  },
  /** A run inside a holder's command, which is willing to wait. */
  nest(lab, command) {
    if (lab.beds[command.bed].holder?.lineage === command.lineage) return `granted ${command.bed}`;
    const answer = COMMANDS.acquire(lab, command);
    return WORTH_A_WAIT.includes(answer) ? 'would_deadlock' : answer;
  },
  /** Gives back what the run took, and nothing else of its lineage's. */
  cancel(lab, { run }) {
    for (const [name, { holder }] of Object.entries(lab.beds)) if (holder?.run === run) leave(lab, name);
    return 'done';
  },
  choose(lab, command) {
    const found = Object.keys(BEDS).find(
      (name) => BEDS[name].labels.board === command.board && isFree(lab, name, command.user),
    );
    return found ? grant(lab, [found], command) : 'unavailable';
  },
  /** Of all the ways to give each selector a free bed of its own, the one with the earliest beds. */
  match(lab, command) {
    const ways = ([selector, ...rest], used, usable) =>
      selector
        ? [...SELECTORS[selector]]
            .filter((name) => usable(name) && !used.includes(name))
            .flatMap((name) => ways(rest, [...used, name], usable))
        : [used.toSorted().join('')];
    if (ways(command.selectors, [], () => true).length === 0) return 'bed_not_found';
    const [found] = ways(command.selectors, [], (name) => isFree(lab, name, command.user)).sort();
    return found ? grant(lab, [...found], command) : 'unavailable';
  },
  mine(lab, { user }) {
    const held = Object.keys(BEDS).filter((name) => lab.beds[name].holder?.user === user);
    return `holds ${held} and waits for ${lab.queue.filter((each) => each.user === user).map(({ bed }) => bed)}`;
  },
  release(lab, { bed, user }) {
    if (lab.beds[bed].holder?.user !== user) return 'not_holder';
    if (runsCommand(lab, lab.beds[bed].holder)) return 'held';
    leave(lab, bed);
    return 'done';
  },
  force(lab, { bed, user }) {
    if (!oversees(user)) return 'not_owner';
    if (!lab.beds[bed].holder) return lab.beds[bed].job ? 'job_unfinished' : 'not_held';
    leave(lab, bed);
    return 'done';
  },
  report(lab, { bed: name, user, stillRunning }) {
    const bed = lab.beds[name];
    if (!oversees(user) && (bed.holder ?? bed.stopping)?.user !== user) return 'not_holder';
    bed.quarantined = true;
    bed.stillRunning ||= stillRunning;
    return 'done';
  },
  maintain(lab, { bed, user, begin }) {
    if (!oversees(user)) return 'not_owner';
    Object.assign(
      lab.beds[bed],
      begin ? { maintenance: true } : { maintenance: false, quarantined: false, stillRunning: false },
    );
    return 'done';
  },
  checkIn(lab, { run, lineage, stop }) {
    for (const bed of Object.values(lab.beds)) {
      if (bed.holder?.lineage === lineage) bed.holder.seen = lab.now;
      if (bed.holder?.run === run) bed.holder.stop = stop;
      if (bed.stopping?.run === run && stop === 0) bed.stopping = undefined;
    }
    return 'done';
  },
  finish(lab, { bed: name, ending }) {
    const bed = lab.beds[name];
    const { job } = bed;
    if (ending !== 'succeeded') bed.quarantined = true;
    else if (job === 'check' && !bed.stillRunning) bed.quarantined = false;
    Object.assign(bed, { job: undefined, dirty: false });
    return `${job}-${ending}`;
  },
  advance(lab, { seconds }) {
    lab.now += seconds;
    return 'done';
  },
};

export function perform(lab, command) {
  const answer = COMMANDS[command.kind](lab, command);
  settle(lab);
  return answer;
}

/** Each bed's state and holder, and the order of its waiters while it is open, as an admin sees them. */
export const sight = (lab) =>
  Object.entries(lab.beds).map(([name, bed]) => {
    const { maintenance, quarantined, dirty, holder, job, stopping } = bed;
    const states = { maintenance, quarantined, cleaning: dirty, held: holder || job, draining: stopping, free: true };
    return [
      Object.keys(states).find((state) => states[state]),
      holder?.user ?? (job && `Leasehold's ${job}`),
      isClosed(bed) ? [] : waitersFor(lab, name).map((each) => each.name),
    ];
  });
