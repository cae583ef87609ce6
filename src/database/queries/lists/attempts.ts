import { Attempt } from "../../../entities";
import { distinct } from "../../../rules";
import { raw } from "../../sql";
import { attemptsInBlocks, type AttemptCriteria } from "./attempts-in-blocks";
import { having, within } from "./conditions";
import type { List } from "./keyset";
import { MOST_SCANS, type Scan } from "./scan";

function scansFor({ jobIds, appIds, taskId, workerId, outcomes, errorCode, ...period }: AttemptCriteria): Scan[] {
  const rest = [
    ...having({ task_id: taskId, worker_id: workerId, outcome: outcomes, error_code: errorCode }),
    ...within("started_at", period),
  ];
  const where = [...having(appIds ? { app_id: appIds } : { job_id: jobIds }), ...rest];
  if (taskId !== null) return [{ index: "attempts_by_task", where }];

  // Successes are most of history, and only errors have a code: without them, the outcome narrows best.
  const possible = outcomes ?? (errorCode == null ? null : ["FAILED", "TIMED_OUT", "LOST"]);
  if (possible && !possible.includes("SUCCEEDED")) {
    return distinct(possible).flatMap((outcome, _, { length }) =>
      jobIds && jobIds.length * length <= MOST_SCANS
        ? jobIds.map((id) => ({
            index: "attempts_unsuccessful",
            where: [...having({ unsuccessful_job_id: id, outcome }), ...rest],
          }))
        : { index: "attempts_by_outcome", where: [...having({ outcome }), raw("claim_key = ''"), ...where] },
    );
  }
  if (workerId !== null) return [{ index: "attempts_by_worker", where }];
  if (jobIds && jobIds.length <= MOST_SCANS)
    return jobIds.map((id) => ({ index: "attempts_by_job", where: [...having({ job_id: id }), ...rest] }));
  return [{ index: "PRIMARY", where }];
}

export const attemptList = (criteria: AttemptCriteria): List<Attempt> => ({
  entity: Attempt,
  order: "newest",
  scans: scansFor(criteria),
  others: attemptsInBlocks(criteria),
});
