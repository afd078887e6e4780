/** What a lab should do, as plain data and functions. It shares no code with the product. Times are in seconds. */
export const LIMIT = 100;
export const PRIORITY_LIMITS = { alice: 2, bob: 1, carol: 0, admin: Number.POSITIVE_INFINITY };
const LAPSE = 30;
const PASSING = ['held', 'queued', 'job_unfinished', 'draining'];
const SILENT = 300;

export const newLab = () => ({
  now: 0,
  tokens: {},
  held: {},
  owners: {},
  runs: {},
  queue: [],
  jobs: {},
  stops: {},
  grants: [],
});

const isTimed = (key) => key.startsWith('timed/');
const ownerOf = (lab, key) => Object.entries(lab.owners).find(([prefix]) => key.startsWith(prefix))?.[1];
const oversees = (lab, user, key) => user === 'admin' || ownerOf(lab, key) === user;
const heldBy = (lab, lineage) => Object.keys(lab.held).filter((key) => lab.held[key].lineage === lineage);
const jobsOn = (lab, key, status) =>
  Object.values(lab.jobs).filter((job) => job.status === status && key in job.fences);
const isCurrent = (lab, key, token) => key in lab.held && lab.tokens[key] === token;
const hasJob = (lab, key) =>
  jobsOn(lab, key, 'running').length > 0 ||
  jobsOn(lab, key, 'queued').some((job) => isCurrent(lab, key, job.fences[key]));
const othersHoldUnder = (lab, user, prefix) =>
  Object.entries(lab.held).some(([key, lease]) => key.startsWith(prefix) && lease.user !== user);
const raiseToken = (lab, key) => {
  lab.tokens[key] = (lab.tokens[key] ?? 0) + 1;
};

/** A key drains if a command runs on it, unless its holder has gone silent. */
function free(lab, key) {
  const { run, stop, seen } = lab.held[key];
  if (stop && lab.now - seen < SILENT) lab.stops[key] = { run, until: lab.now + stop };
  return delete lab.held[key];
}

/** Each grant keeps the owner who may see its holder's name, which a change of owner takes away. */
function setOwner(lab, prefix, owner) {
  if (lab.owners[prefix] === owner) return;
  for (const grant of lab.grants) if (grant.key.startsWith(prefix)) grant.owner = undefined;
  if (owner) lab.owners[prefix] = owner;
  else delete lab.owners[prefix];
}

/** The queue is kept in order of arrival. A higher priority is ahead wherever it stands. */
function ahead(lab, name, keys) {
  const { priority } = lab.runs[name];
  const earlier = lab.queue.includes(name) ? lab.queue.slice(0, lab.queue.indexOf(name)) : lab.queue;
  return lab.queue
    .filter(
      (other) =>
        lab.runs[other].priority > priority || (lab.runs[other].priority === priority && earlier.includes(other)),
    )
    .filter((other) => lab.runs[other].wants.some((key) => keys.includes(key)));
}

function overlaps(lab, prefix) {
  return Object.keys(lab.owners).some(
    (other) => other !== prefix && (other.startsWith(prefix) || prefix.startsWith(other)),
  );
}

/** Each gives the rules that it would break, and what it does when it breaks none. */
const STEPS = {
  acquire(lab, { name, user, lineage }, key, { ttl_seconds: ttl }) {
    const term = { no_expiry: ttl && !isTimed(key), ttl_too_long: ttl > LIMIT };
    if (lab.held[key]?.lineage === lineage) return [term, () => {}];
    const broken = {
      ...term,
      held: key in lab.held,
      draining: key in lab.stops,
      queued: ahead(lab, name, [key]).length > 0,
      job_unfinished: jobsOn(lab, key, 'running').some((job) => job.lineage !== lineage),
      would_deadlock: lab.queue.some((other) => other !== name && lab.runs[other].lineage === lineage),
    };
    const grant = () => {
      raiseToken(lab, key);
      lab.held[key] = {
        run: name,
        user,
        lineage,
        since: lab.now,
        seen: lab.now,
        until: isTimed(key) ? lab.now + (ttl ?? LIMIT) : null,
      };
      lab.runs[name].granted = true;
      lab.grants.push({ key, run: name, owner: ownerOf(lab, key) });
      lab.grants.sort((a, b) => `${a.run} ${a.key}`.localeCompare(`${b.run} ${b.key}`));
    };
    return [broken, grant];
  },
  renew(lab, { lineage }, key, { ttl_seconds: ttl }) {
    const lease = lab.held[key];
    return [
      {
        not_holder: lease?.lineage !== lineage,
        no_expiry: !isTimed(key),
        ttl_too_long: lab.now + ttl > lease?.since + LIMIT,
      },
      () => Object.assign(lease, { until: Math.max(lease.until, lab.now + ttl), seen: lab.now }),
    ];
  },
  release: (lab, { lineage }, key) => [{ not_holder: lab.held[key]?.lineage !== lineage }, () => free(lab, key)],
  force_release: (lab, { user }, key, { expected_run }) => [
    {
      not_owner: !oversees(lab, user, key),
      not_held: !(key in lab.held),
      holder_changed: expected_run && lab.held[key]?.run !== expected_run,
      job_unfinished: hasJob(lab, key),
    },
    () => free(lab, key) && raiseToken(lab, key),
  ],
  register: (lab, { user }, prefix) => [
    {
      already_owned: prefix in lab.owners,
      overlaps: overlaps(lab, prefix),
      leases_held: othersHoldUnder(lab, user, prefix),
    },
    () => setOwner(lab, prefix, user),
  ],
  unregister: (lab, { user }, prefix) => [
    {
      not_owner: !(prefix in lab.owners && oversees(lab, user, prefix)),
      leases_held: othersHoldUnder(lab, user, prefix),
    },
    () => setOwner(lab, prefix, undefined),
  ],
};

/** Does the whole run, or else nothing. Gives every rule that it breaks. */
function attempt(lab, name) {
  const trial = structuredClone(lab);
  const reasons = trial.runs[name].requests.flatMap((request) =>
    (request.keys ?? [request.prefix]).flatMap((subject) => {
      const [rules, effect] = STEPS[request.op](trial, trial.runs[name], subject, request);
      const broken = Object.keys(rules).filter((rule) => rules[rule]);
      if (broken.length === 0) effect();
      return broken;
    }),
  );
  if (reasons.length === 0) Object.assign(lab, trial);
  return reasons;
}

function leave(lab, name, status) {
  lab.runs[name].status = status;
  lab.queue = lab.queue.filter((other) => other !== name);
}

function standing(lab, name) {
  const { status, wants } = lab.runs[name];
  return status === 'waiting' ? `waiting at ${1 + ahead(lab, name, wants).length}` : status;
}

/** Each changes the lab, and gives the answers that would be right. */
const COMMANDS = {
  run(lab, { name, user, predecessor, requests, wait, priority = 0 }) {
    if (predecessor && lab.runs[predecessor].user !== user) return ['run_not_found'];
    if (priority > PRIORITY_LIMITS[user]) return ['priority_too_high'];
    const lineage = lab.runs[predecessor]?.lineage ?? name;
    const wants = requests.flatMap(({ keys = [] }) => keys);
    lab.runs[name] = { name, user, lineage, requests, wants, priority, status: 'done' };
    const reasons = attempt(lab, name);
    if (reasons.length === 0) return ['done'];
    const lasting = reasons.filter((reason) => !PASSING.includes(reason));
    if (!wait || lasting.length > 0 || heldBy(lab, lineage).length > 0) {
      delete lab.runs[name];
      return wait ? (lasting.length > 0 ? lasting : ['would_deadlock']) : reasons;
    }
    Object.assign(lab.runs[name], { status: 'waiting', givesUp: lab.now + wait, polled: lab.now });
    lab.queue.push(name);
    return [standing(lab, name)];
  },
  poll(lab, { run }) {
    if (lab.runs[run].status === 'waiting') {
      lab.runs[run].polled = lab.now;
      if (attempt(lab, run).length === 0) leave(lab, run, 'done');
    }
    return [standing(lab, run)];
  },
  cancel(lab, { run, user }) {
    const { status, granted } = lab.runs[run];
    if (user !== 'admin' && user !== lab.runs[run].user) return ['run_not_found'];
    if (status === 'waiting' || granted) leave(lab, run, 'cancelled');
    for (const [key, lease] of Object.entries(lab.held)) if (lease.run === run) free(lab, key);
    return [standing(lab, run)];
  },
  assign(lab, { prefix, owner }) {
    if (overlaps(lab, prefix)) return ['overlaps'];
    setOwner(lab, prefix, owner);
    return ['done'];
  },
  checkIn(lab, { run, stop }) {
    for (const key of heldBy(lab, lab.runs[run].lineage)) {
      Object.assign(lab.held[key], { seen: lab.now }, lab.held[key].run === run && { stop });
    }
    for (const [key, each] of Object.entries(lab.stops)) if (each.run === run && stop === 0) delete lab.stops[key];
    return ['done'];
  },
  advance(lab, { seconds }) {
    lab.now += seconds;
    for (const [key, { until }] of Object.entries(lab.held))
      if (until !== null && until <= lab.now) delete lab.held[key];
    for (const [key, { until }] of Object.entries(lab.stops)) if (until <= lab.now) delete lab.stops[key];
    for (const name of lab.queue) {
      if (lab.now >= Math.min(lab.runs[name].givesUp, lab.runs[name].polled + LAPSE)) leave(lab, name, 'lapsed');
    }
    return ['done'];
  },
  submit(lab, { name, run, keys }) {
    const { lineage, user } = lab.runs[run];
    if (keys.some((key) => lab.held[key]?.lineage !== lineage)) return ['fenced'];
    const fences = Object.fromEntries(keys.map((key) => [key, lab.tokens[key]]));
    lab.jobs[name] = { name, user, lineage, fences, status: 'queued' };
    return ['queued'];
  },
  dispatch(lab, { job: name }) {
    const job = lab.jobs[name];
    const fences = Object.entries(job.fences);
    job.status = fences.every(([key, token]) => isCurrent(lab, key, token)) ? 'running' : 'fenced';
    return [
      job.status === 'running' ? `sent with ${fences.map(([key, token]) => `${key}=${token}`).sort()}` : 'fenced',
    ];
  },
  finish(lab, { job }) {
    lab.jobs[job].status = 'succeeded';
    return ['succeeded'];
  },
};

export function perform(before, command) {
  const lab = structuredClone(before);
  return { lab, answers: COMMANDS[command.kind](lab, command) };
}

/** What a user is shown. A run's label is its name. */
export function sight(lab, user) {
  const only = (allowed, value) => (allowed ? value : undefined);
  const sorted = (record) => Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    leases: sorted(lab.held).map(([key, { run, since, until, user: holder }]) => ({
      key,
      run,
      since,
      until,
      mine: holder === user,
      job: hasJob(lab, key),
      label: only(holder === user || oversees(lab, user, key), run),
      holder: only(oversees(lab, user, key), holder),
    })),
    registrations: sorted(lab.owners).map(([prefix, owner]) => ({
      prefix,
      mine: owner === user,
      owner: only(user === 'admin', owner),
    })),
    draining: Object.keys(lab.tokens)
      .filter((key) => !(key in lab.held) && (hasJob(lab, key) || key in lab.stops))
      .sort(),
    named: lab.grants
      .filter(({ owner }) => user === 'admin' || owner === user)
      .map(({ run, key }) => `${run} ${key}`)
      .sort(),
    queue: lab.queue.map((run) => ({
      run,
      user: only(
        lab.runs[run].wants.some((key) => oversees(lab, user, key)),
        lab.runs[run].user,
      ),
    })),
  };
}
