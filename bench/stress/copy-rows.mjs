/**
 * Adds copies of a table's newest row, for a history that would take too long to make through the API. `changed` has an
 * expression for each column that differs, given how many rows lie between a row and its copy.
 */
export async function copyLastRow({ run }, table, count, changed = () => ({})) {
  const [{ id: first, ...row }] = await run(`SELECT * FROM ${table} ORDER BY id DESC LIMIT 1`);
  const columns = Object.keys(row);
  for (let made = 1; made <= count; made *= 2) {
    const values = columns.map((column) => changed(made)[column] ?? column);
    await run(`INSERT INTO ${table} (${columns}) SELECT ${values} FROM ${table} WHERE id >= ${first}
      ORDER BY id LIMIT ${Math.min(made, count + 1 - made)}`);
  }
}
