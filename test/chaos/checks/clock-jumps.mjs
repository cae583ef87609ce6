export const jumpsOf = ({ faults }) => faults.filter(({ kind }) => kind === "clock-jump");

/**
 * Leaves out the runs or tasks that a clock jump made early, and whose slots `rewindApp` has to repeat: every window,
 * and the slots after the rewind. A slot that fell due during that call may or may not be repeated.
 */
export function withoutRewound(evidence, table, rows, slotOf) {
  const isEarly = (row, { idsBefore, idsAfter, to }) =>
    row.id > idsBefore[table] && row.id <= idsAfter[table] && row.createdAt > to + 1000;
  const isRewound = (row, jump) => {
    if (!isEarly(row, jump)) return false;
    const slot = slotOf(row);
    const isRepeated = () => rows.some((other) => other.id > row.id && !isEarly(other, jump) && slotOf(other) === slot);
    return row.job === "window" || slot > jump.to || (slot > jump.rewindAskedAt - 1000 && isRepeated());
  };
  return rows.filter((row) => !jumpsOf(evidence).some((jump) => isRewound(row, jump)));
}
