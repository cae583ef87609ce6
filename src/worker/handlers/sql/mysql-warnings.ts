import { TaskFailure } from "../../runtime/task-failure";

export interface Warning {
  Level: string;
  Code: number;
  Message: string;
}

/** A value was cut to fit group_concat_max_len or max_allowed_packet, or MariaDB gave only some of the rows. */
export const CUT_RESULT = [1260, 1301, 1931];
/** Outside strict mode, the server stores another value in place of one that does not fit its column. */
export const CHANGED_VALUE = [1048, 1263, 1264, 1265, 1292, 1299, 1300, 1366, 1406];
/** MySQL frowns on VALUES() in an upsert, and MariaDB has nothing else. */
const DEPRECATED_VALUES = /^'VALUES function' is deprecated/;

/** Logs the first warning of each kind, and fails the task at those that mean lost data. */
export class Warnings {
  private readonly told = new Set<number>();
  private toldOfHidden = false;

  constructor(private readonly log: (line: string) => void) {}

  /** `count` is how many there were, which can be more than the server keeps. */
  heed(warnings: Warning[], fatal: number[], count = 0): void {
    for (const { Level, Code, Message } of warnings) {
      if (Level !== "Note" && fatal.includes(Code))
        throw new TaskFailure(`The server changed a value, with warning ${Code}: ${Message}`, {
          code: "VALUE_CHANGED",
        });
      if (this.told.has(Code) || DEPRECATED_VALUES.test(Message)) continue;
      this.told.add(Code);
      this.log(`${Level} ${Code} from the server: ${Message}`);
    }
    if (count <= warnings.length || this.toldOfHidden) return;
    this.toldOfHidden = true;
    this.log(`The server kept ${warnings.length} of a statement's ${count} warnings. Raise its max_error_count.`);
  }
}
