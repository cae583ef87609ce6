export interface IdRun {
  first: number;
  last: number;
}

/** The ids as stretches with no gap, in order. */
export function runsOf(ids: readonly number[]): IdRun[] {
  const runs: IdRun[] = [];
  let run: IdRun | undefined;
  for (const id of new Float64Array(ids).sort()) {
    if (run && id <= run.last + 1) run.last = id;
    else runs.push((run = { first: id, last: id }));
  }
  return runs;
}

export const idsFrom = (first: number, count: number): number[] => Array.from({ length: count }, (_, at) => first + at);
