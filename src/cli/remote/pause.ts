import { actOnEach, type Outcome } from "./each";
import { type Flags, Session } from "../api/session";
import { find, splitKind, type Target, typeOf } from "./targets";

export interface PauseFlags extends Flags {
  atStep?: string;
}

const KINDS = ["app", "job", "schedule", "worker", "run"] as const;
type Pausable = Target<(typeof KINDS)[number]>;

function mutationFor(kind: Pausable["kind"], enabled: boolean): string {
  if (kind === "run") {
    return enabled
      ? "mutation ($id: ID!, $atStep: String) { resumeRun(id: $id, atStep: $atStep) { id state } }"
      : "mutation ($id: ID!) { suspendRun(id: $id) { id state } }";
  }
  if (kind === "worker") return `mutation ($id: ID!) { setWorkerEnabled(id: $id, enabled: ${enabled}) { id enabled } }`;
  // A job also stands still when it has tripped.
  const clearTrip = kind === "job" && enabled ? "resumeJob(id: $id) { id }" : "";
  return `mutation ($id: ID!) {
    update${typeOf(kind)}(id: $id, input: { enabled: ${enabled} }) { id name enabled } ${clearTrip} }`;
}

export async function pauseOrResume(verb: "pause" | "resume", words: string[], flags: PauseFlags): Promise<void> {
  const { app, atStep } = flags;
  const session = new Session(flags);
  const [kinds, names] = splitKind(words, KINDS);
  // A slip in one name changes nothing.
  const targets: Pausable[] = [];
  for (const name of names) targets.push(await find(session, name, kinds, app));
  if (atStep !== undefined && targets.some(({ kind }) => kind !== "run"))
    throw new Error("--at-step is for runs only.");

  await actOnEach(targets, flags, async ({ kind, id }): Promise<Outcome> => {
    const node = await session.mutate<{ name?: string }>(mutationFor(kind, verb === "resume"), { id, atStep });
    return { node, line: `${verb === "resume" ? "Resumed" : "Paused"} ${node.name ? `${kind} ${node.name}` : id}.` };
  });
}
