const SAVE = 'src/runs/save.ts';

export const mutants = [
  {
    name: 'a bed is handed on before its clean-up',
    file: 'src/reservations/rules/keys.ts',
    find: 'isCleaning(facts.closures, key)',
    replace: 'false',
  },
  {
    name: 'a reclaimed bed is not cleaned up',
    file: SAVE,
    find: "? subjectsOf('force_release')",
    replace: '? []',
  },
  {
    name: 'a holder that did not agree is reclaimed',
    file: SAVE,
    find: 'actor.terms?.accept_reclaim',
    replace: 'true',
  },
  {
    name: 'an owner is handed a closed bed by its labels',
    file: 'src/reservations/rules/choice.ts',
    find: "admits: 'nobody' as const",
    replace: "admits: 'owner' as const",
  },
  {
    name: 'a selector keeps a bed that another cannot do without',
    file: 'src/reservations/rules/slots.ts',
    find: 'return place(occupant);',
    replace: 'return false;',
  },
  {
    name: '!= passes over a bed that lacks the label',
    file: 'src/beds/selectors.ts',
    find: '(value) => listed.has(value)',
    replace: '(value) => value !== undefined && listed.has(value)',
  },
  {
    name: "bed mine lists others' runs",
    file: 'src/beds/board/mine.ts',
    find: "'user_id = ?': userId",
    replace: "'?::text is not null': userId",
  },
  {
    name: 'a reclaimed bed drains, though its holder has stopped',
    file: 'src/runs/care/reclaim.ts',
    find: 'stop_seconds = 0',
    replace: 'stop_seconds = stop_seconds',
  },
  {
    name: "a live run's bed is released by its name alone",
    file: 'src/beds/actions/release.ts',
    find: 'if (running) return',
    replace: 'if (false) return',
  },
  {
    name: 'an old waiter is overtaken again and again',
    file: 'src/runs/check-waiter.ts',
    find: 'promote(tx, waiter.ticket);',
    replace: '',
  },
  {
    name: 'a passing clean-up lifts a quarantine',
    file: 'src/runs/care/jobs.ts',
    find: "kind === 'check' && quarantine",
    replace: 'quarantine',
  },
];
