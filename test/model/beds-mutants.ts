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
    name: 'a passing clean-up lifts a quarantine',
    file: 'src/runs/care/jobs.ts',
    find: "kind === 'check' && quarantine",
    replace: 'quarantine',
  },
];
