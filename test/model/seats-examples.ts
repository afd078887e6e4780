/** Scenarios that random traffic seldom reaches. They run before it, through the same model. */

/** Each item is one round: an intention, or several that reach one server together. */
const story = (policy, ...rounds) => [
  {
    maxDevices: 2,
    maxTransfers: null,
    clockStepsBack: false,
    endsInSeconds: null,
    ...policy,
    rounds: rounds.map((intents) => ({
      steps: [intents].flat().map((intent) => ({ intent, server: 0, jitterMs: 0, late: 0, twice: false })),
      restores: false,
    })),
  },
];

const by = (kind, device) => ({ kind, device });
const second = { kind: 'tick', ms: 1000 };
const expire = { kind: 'tickToDeadline', ms: 0 };
const heartbeat = { kind: 'heartbeat' };

export const examples = [
  // Once its transfers are used, a licence moves only between the devices that are bound.
  story(
    { maxTransfers: 1 },
    by('acquire', 'laptop'),
    by('bind', 'tablet'),
    by('transfer', 'desktop'),
    expire,
    by('acquire', 'desktop'),
    by('transfer', 'laptop'),
    by('unbind', 'tablet'),
    by('transfer', 'tablet'),
  ),
  // A borrowed window outlasts a heartbeat, and a retry still finds it once borrowing is turned off.
  story(
    {},
    { ...by('acquire', 'laptop'), borrow: 600 },
    heartbeat,
    { kind: 'disable', what: 'borrowing' },
    by('acquireAsBefore', 'laptop'),
    expire,
    { ...by('acquire', 'laptop'), borrow: 600 },
  ),
  // A retry comes later than its grant, and must find the same deadline.
  story({}, by('acquire', 'laptop'), second, by('acquireAsBefore', 'laptop')),
  // Unbinding an idle device leaves the holder alone.
  story({}, by('acquire', 'laptop'), by('bind', 'tablet'), by('unbind', 'tablet'), heartbeat),
  // The clock steps back between a grant and its heartbeat.
  story({ clockStepsBack: true }, by('acquire', 'laptop'), second, heartbeat),
  // The last holder is unbound and the bindings are full, so a target displaces the device that was idle longest.
  story(
    {},
    by('acquire', 'laptop'),
    by('unbind', 'laptop'),
    by('bind', 'desktop'),
    second,
    by('bind', 'tablet'),
    by('transfer', 'laptop'),
    expire,
    by('acquire', 'laptop'),
  ),
  // One instance asks from several devices at once, so a batch holds a grant and the requests that it makes stale.
  // Timing decides whether they share a batch, so it is tried several times.
  ...Array.from({ length: 8 }, () =>
    story({ maxDevices: 3 }, [
      by('acquireAsBefore', 'laptop'),
      by('acquireAsBefore', 'desktop'),
      by('acquireAsBefore', 'tablet'),
    ]),
  ),
];
