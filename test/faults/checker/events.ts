/** An event counts at most once, and for the subscriber who fetched. */
export function* miscountedEvents(_tenures, { events: requests }, { counted = [] }) {
  const subscribers = new Map(requests.flatMap(({ events }) => events.map(([subscriber, tag]) => [tag, subscriber])));
  const seen = new Set();
  for (const { subscriber, tag } of counted) {
    if (seen.has(tag)) yield `the event ${tag} was counted twice`;
    if (subscribers.get(tag) !== subscriber)
      yield `the event ${tag} was counted for ${subscriber}, who did not send it`;
    seen.add(tag);
  }
}
