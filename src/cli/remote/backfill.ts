import { Session } from "../api/session";
import { DETAILS } from "./show";
import { findMember } from "./targets";
import { readPastTime } from "./times";
import { announce, type WaitFlags } from "./wait";

export interface BackfillFlags extends WaitFlags {
  from: string;
  to: string;
}

export async function backfill(name: string, flags: BackfillFlags): Promise<void> {
  const session = new Session(flags);
  const { id, timezone } = await findMember<{ timezone: string }>(session, "job", name, flags.app, "timezone");
  const started = await session.mutate<{ id: string }>(
    `mutation ($id: ID!, $from: DateTime!, $to: DateTime!) {
      backfillJob(id: $id, from: $from, to: $to) { ${DETAILS.backfill.fields} } }`,
    { id, from: readPastTime("--from", flags.from, timezone), to: readPastTime("--to", flags.to, timezone) },
  );
  await announce(session, { kind: "backfill", id: started.id }, started, flags);
}
