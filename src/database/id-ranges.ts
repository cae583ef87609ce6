interface IdRange {
  first: number;
  last: number;
}

/** The ids as stretches with no gap, in order. */
export function rangesOf(ids: readonly number[]): IdRange[] {
  const ranges: IdRange[] = [];
  let range: IdRange | undefined;
  for (const id of new Float64Array(ids).sort()) {
    if (range && id <= range.last + 1) range.last = id;
    else ranges.push((range = { first: id, last: id }));
  }
  return ranges;
}

export const idsFrom = (first: number, count: number): number[] => Array.from({ length: count }, (_, at) => first + at);
