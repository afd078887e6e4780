/**
 * Who a person at a provider is. It shares no code with the product.
 *
 * A person is a provider and a subject. Accounts and links are numbered here, and `sight` leaves the numbers out.
 */
export const PROVIDERS = ['acme', 'globex'];

export const NOBODY = {
  providers: Object.fromEntries(PROVIDERS.map((name) => [name, { disabled: false, allow_signup: true }])),
  /** What every provider now calls everyone. It names a new account, and decides nothing. */
  calledNow: '',
  accounts: [],
  /** By person. An admin's request names a person, and means the link that was `listed` before the round. */
  links: {},
  listed: {},
  linksMade: 0,
  /** The link through which each browser is signed in. */
  browsers: {},
};

const personOf = ({ provider, subject }) => `${provider} ${subject}`;
const exists = (world, link) => Object.values(world.links).some(({ number }) => number === link?.number);
const isSignedIn = (world, link) => exists(world, link) && !world.accounts[link.account].disabled;

function addLink(world, request, account) {
  world.links[personOf(request)] = { number: world.linksMade++, provider: request.provider, account };
}

/** Each changes the world that it is given, and returns the answers that are right. */
const RULES = {
  arrive(world, request) {
    const { disabled, allow_signup } = world.providers[request.provider];
    if (disabled) return ['not offered'];
    if (!world.links[personOf(request)]) {
      if (!allow_signup) return ['no account'];
      addLink(world, request, world.accounts.push({ name: world.calledNow, disabled: false }) - 1);
    }
    const link = world.links[personOf(request)];
    if (world.accounts[link.account].disabled) return ['disabled'];
    world.browsers[request.browser] = link;
    return ['ok'];
  },

  link(world, request) {
    const visitor = world.browsers[request.browser];
    const obstacles = [
      ...(isSignedIn(world, visitor) ? [] : ['signed out']),
      ...(world.providers[request.provider].disabled ? ['not offered'] : []),
    ];
    if (obstacles.length > 0) return obstacles;
    const link = world.links[personOf(request)];
    if (link) return [link.account === visitor.account ? 'ok' : "another's"];
    const own = Object.values(world.links).filter(({ account }) => account === visitor.account);
    if (own.some(({ provider }) => provider === request.provider)) return ['one only'];
    addLink(world, request, visitor.account);
    return ['ok'];
  },

  unlink(world, request) {
    if (!exists(world, world.listed[personOf(request)])) return ['not found'];
    delete world.links[personOf(request)];
    return ['ok'];
  },

  setUser(world, request) {
    const link = world.listed[personOf(request)];
    if (!link) return ['not found'];
    world.accounts[link.account].disabled = request.disabled;
    return ['ok'];
  },

  setProvider(world, { provider, changes }) {
    Object.assign(world.providers[provider], changes);
    return ['ok'];
  },

  rename(world, { name }) {
    world.calledNow = name;
    return ['ok'];
  },

  look(world) {
    world.listed = { ...world.links };
    return [sight(world)];
  },
};

/** One line for each account: its name, whether it is disabled, its people, and the browsers that are signed in to it. */
function sight(world) {
  const keysOf = (links, keep) => Object.keys(links).filter((key) => keep(links[key]));
  const lines = world.accounts.map(({ name, disabled }, number) => {
    const people = keysOf(world.links, ({ account }) => account === number);
    const browsers = keysOf(world.browsers, (link) => link.account === number && isSignedIn(world, link));
    return JSON.stringify([name, disabled, people.sort(), browsers]);
  });
  return lines.sort();
}

export function outcomes(before, request) {
  const seat = structuredClone(before);
  return RULES[request.kind](seat, request).map((expected) => ({ seat, expected }));
}
