-- A backup of release 0.1.0 holds every queue that was in `pgboss`, another application's too.
select leasehold_tasks.delete_queue(name) from leasehold_tasks.queue where name !~ '^(exec|hook)_[0-9a-f]{24}$';

-- Workers are told of a new task, and need not poll for it.
update leasehold_tasks.queue set notify = true;
