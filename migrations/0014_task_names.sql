-- A task is a pg-boss job. `task_id` names the one task that may start the row's next attempt.
alter table jobs rename column ticket to task_id;
alter table jobs rename constraint queued_has_ticket to queued_has_task;
alter table webhook_deliveries rename column ticket to task_id;
alter table webhook_deliveries rename constraint pending_has_ticket to pending_has_task;

-- A final status other than success, and null otherwise.
alter table jobs rename column mishap to failure_status;
alter index jobs_mishap_id_idx rename to jobs_failure_status_id_idx;
alter index jobs_mishap_user_id_id_idx rename to jobs_failure_status_user_id_id_idx;
alter index jobs_mishap_executor_id_id_idx rename to jobs_failure_status_executor_id_id_idx;
