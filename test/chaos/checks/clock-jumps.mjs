/** How far the time that a gateway stores may be from the harness's while no clock is wrong. */
const CLOCK_ERROR_MS = 1000;

export const jumpsOf = ({ faults }) => faults.filter(({ kind }) => kind === "clock-jump");

/**
 * Leaves out the runs or tasks that a clock jump made early, and whose slots `rewindApp` has to repeat: every window,
 * and the slots after the rewind. A slot that fell due during that call may or may not be repeated.
 */
export function withoutRewound(evidence, table, rows, slotOf) {
  const isEarly = (row, { idsBefore, idsAfter, to }) =>
    row.id > idsBefore[table] && row.id <= idsAfter[table] && row.createdAt > to + CLOCK_ERROR_MS;
  const isRewound = (row, jump) => {
    if (!isEarly(row, jump)) return false;
    const slot = slotOf(row);
    const isRepeated = () => rows.some((other) => other.id > row.id && !isEarly(other, jump) && slotOf(other) === slot);
    return row.job === "window" || slot > jump.to || (slot > jump.rewindAskedAt - CLOCK_ERROR_MS && isRepeated());
  };
  return rows.filter((row) => !jumpsOf(evidence).some((jump) => isRewound(row, jump)));
}

const isAhead = ({ at, heardAt }, { from, to, aheadMs }) =>
  at - aheadMs >= from - CLOCK_ERROR_MS && at - aheadMs <= to && at > heardAt + aheadMs / 10;

/**
 * Gateways notice a jump of the clock one by one, so the starts that they make meanwhile share no time to count by.
 * That includes a claim that took its time before the jump, and committed after another gateway had begun to believe it.
 */
export function madeDuring(jump, events) {
  const firstAhead = events.find((event) => isAhead(event, jump))?.cursor ?? Infinity;
  return (start) =>
    isAhead(start, jump) || (start.at <= jump.to && (start.at >= jump.from || start.cursor > firstAhead));
}
