import { messageOf } from "../../worker/client/request-error";
import { complain, plainLine, print } from "../text/terminal";
import { printJson } from "./output";
import type { Flags } from "../api/session";

export interface Outcome {
  node: object;
  line: string;
}

/** Acts on each target in turn. One that fails is told of and fails the command, but does not stop the others. */
export async function actOnEach<T>(targets: T[], flags: Flags, act: (target: T) => Promise<Outcome>): Promise<void> {
  const nodes: object[] = [];
  for (const target of targets) {
    try {
      const { node, line } = await act(target);
      nodes.push(node);
      if (!flags.json) print(plainLine(line));
    } catch (error) {
      complain(messageOf(error));
    }
  }
  if (flags.json) printJson(nodes);
}
