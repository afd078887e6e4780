-- A run that changed nothing may be pruned.
drop trigger runs_are_permanent on runs;

create trigger runs_are_permanent before truncate on runs
  execute function refuse_change('leases and the action log refer to runs');

create trigger changing_runs_are_permanent before delete on runs
  for each row when (old.status <> 'done' or json_array_length(old.effects) > 0)
  execute function refuse_change('leases and the action log refer to runs');
