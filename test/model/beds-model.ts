/** What beds that look after themselves should do. It shares no code with the product. Times are in seconds. */
export const CHECK_EVERY = 100;
export const RECLAIM_AFTER = 60;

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

function leave(lab, name) {
  Object.assign(lab.beds[name], { holder: undefined, dirty: BEDS[name].cleanup });
}

/** What Leasehold does by itself, as soon as it can. */
function settle(lab) {
  for (const [name, bed] of Object.entries(lab.beds)) {
    if (bed.holder?.reclaimable && lab.now - bed.holder.seen >= RECLAIM_AFTER) leave(lab, name);
    if (bed.holder || bed.job) continue;
    const waiter = lab.queue.find((each) => each.bed === name);
    if (bed.dirty) bed.job = 'cleanup';
    else if (waiter && !isClosed(bed)) {
      lab.queue = lab.queue.filter((each) => each !== waiter);
      grant(lab, [name], waiter);
    } else if (BEDS[name].check && lab.now >= bed.checkDue && !bed.maintenance) {
      Object.assign(bed, { job: 'check', checkDue: lab.now + CHECK_EVERY });
    }
  }
  return lab;
}

export const newLab = () =>
  settle({ now: 0, queue: [], beds: Object.fromEntries(Object.keys(BEDS).map((name) => [name, { checkDue: 0 }])) });

function grant(lab, names, { name: run, user, agrees }) {
  for (const name of names) {
    lab.beds[name].holder = { run, user, seen: lab.now, reclaimable: agrees && BEDS[name].reclaim };
  }
  return `granted ${names}`;
}

const isFree = (lab, name, user) => {
  const bed = lab.beds[name];
  return isListed(name, user) && !(isClosed(bed) || bed.dirty || bed.holder || bed.job);
};

/** Each changes the lab, and gives the right answer. */
const COMMANDS = {
  acquire(lab, command) {
    const { bed: name, user } = command;
    const bed = lab.beds[name];
    if (!isListed(name, user) || (isClosed(bed) && !oversees(user))) return 'closed';
    if (bed.dirty) return 'cleaning';
    return bed.holder || bed.job ? 'held' : grant(lab, [name], command);
  },
  /** A person joins the queue, and never polls. */
  queue(lab, command) {
    const answer = COMMANDS.acquire(lab, command);
    if (answer !== 'held' && answer !== 'cleaning') return answer;
    lab.queue.push(command);
    return 'waiting';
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
    leave(lab, bed);
    return 'done';
  },
  force(lab, { bed, user }) {
    if (!oversees(user)) return 'not_owner';
    if (!lab.beds[bed].holder) return lab.beds[bed].job ? 'job_unfinished' : 'not_held';
    leave(lab, bed);
    return 'done';
  },
  report(lab, { bed, user }) {
    if (!oversees(user) && lab.beds[bed].holder?.user !== user) return 'not_holder';
    lab.beds[bed].quarantined = true;
    return 'done';
  },
  maintain(lab, { bed, user, begin }) {
    if (!oversees(user)) return 'not_owner';
    Object.assign(lab.beds[bed], begin ? { maintenance: true } : { maintenance: false, quarantined: false });
    return 'done';
  },
  checkIn(lab, { run }) {
    for (const { holder } of Object.values(lab.beds)) if (holder?.run === run) holder.seen = lab.now;
    return 'done';
  },
  finish(lab, { bed: name, ending }) {
    const bed = lab.beds[name];
    const { job } = bed;
    if (ending !== 'succeeded') bed.quarantined = true;
    else if (job === 'check') bed.quarantined = false;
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

/** Each bed's state and holder, as an admin sees them. */
export const sight = (lab) =>
  Object.values(lab.beds).map(({ maintenance, quarantined, dirty, holder, job }) => {
    const states = { maintenance, quarantined, cleaning: dirty, held: holder || job, free: true };
    return [Object.keys(states).find((state) => states[state]), holder?.user ?? (job && `Leasehold's ${job}`)];
  });
