/** One user's second factor, and the browsers that have their password. It shares no code with the product. */

/** Time is counted in an authenticator's periods. A browser is `waiting` for its code, or `in`. */
export const JUST_ADDED = { hasFactor: true, period: 0, usedPeriod: 0, recoveryLeft: [0, 1], browsers: {} };

/** A code is an authenticator's, from `offset` periods away, or else the recovery code with that number. */
function take(world, { offset, recovery }) {
  if (recovery !== undefined) {
    if (!world.recoveryLeft.includes(recovery)) return 'wrong';
    world.recoveryLeft = world.recoveryLeft.filter((each) => each !== recovery);
    return 'ok';
  }
  if (Math.abs(offset) > 1) return 'wrong';
  if (world.period + offset <= world.usedPeriod) return 'used';
  world.usedPeriod = world.period + offset;
  return 'ok';
}

const RULES = {
  password(world, { browser }) {
    world.browsers[browser] = world.hasFactor ? 'waiting' : 'in';
    return world.browsers[browser];
  },
  code(world, { browser, code }) {
    if (world.browsers[browser] !== 'waiting') return 'not asked';
    const answer = take(world, code);
    if (answer === 'ok') world.browsers[browser] = 'in';
    return answer;
  },
  reset(world) {
    if (!world.hasFactor) return 'none';
    Object.assign(world, { hasFactor: false, browsers: {} });
    return 'ok';
  },
  wait(world, { periods }) {
    world.period += periods;
    return 'ok';
  },
  look: ({ browsers }) => Object.keys(browsers).filter((key) => browsers[key] === 'in'),
};

export function outcomes(before, request) {
  const seat = structuredClone(before);
  return [{ seat, expected: RULES[request.kind](seat, request) }];
}
