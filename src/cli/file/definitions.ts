import { isoTime } from "../../rules/values/text";
import { parseIsoTime } from "../iso-time";
import { fieldOfKey, keyOfField } from "./format/durations";
import type { Fault, Path } from "./format/fault";
import { HANDLER_KINDS } from "./format/handler-schema";
import type { FileContents } from "./format/schema";

const TIME_KEYS = ["startsAt", "endsAt", "deadline"];

/** Settings in the API's terms. A time with no offset is in the zone of what it belongs to. */
function asInput(settings: object, zone = "UTC"): Record<string, unknown> {
  const forGateway = Object.entries(settings).filter(([key]) => !Object.hasOwn(HANDLER_KINDS, key));
  return Object.fromEntries(
    forGateway.map(([key, value]: [string, unknown]) => [
      fieldOfKey(key),
      TIME_KEYS.includes(key) ? isoTime(parseIsoTime(value as string, zone)!) : value,
    ]),
  );
}

type Step = NonNullable<FileContents["schedules"]>[string]["steps"][number];
export const stepName = (step: Step): string => step.name ?? step.job ?? step.schedule ?? "step";

/** The API's DefinitionsInput. It holds no command, URL or SQL of a handler. */
export function definitionsOf({ jobs, schedules, webhooks, timezone = "UTC" }: FileContents) {
  const zoned = (settings: { timezone?: string }) => asInput({ timezone, ...settings }, settings.timezone ?? timezone);
  const declared = <T>(section: Record<string, T> | null | undefined, inputOf: (settings: T) => object) =>
    Object.entries(section ?? {}).map(([name, settings]) => ({ name, input: inputOf(settings) }));
  return {
    jobs: declared(jobs, (job) => zoned(job ?? {})),
    schedules: declared(schedules, (schedule) => ({
      ...zoned(schedule),
      steps: schedule.steps.map((step) => asInput({ ...step, name: stepName(step) })),
    })),
    webhooks: declared(webhooks, asInput),
  };
}

const REFUSAL = /^(jobs|schedules|webhooks)\["([^"]+)"\](?:\.steps\["([^"]+)"\])?(?:\.(\w+))?\S*: (.*)$/s;

/** Finds what a gateway's refusal is about in the file, and words it with the file's keys. */
export function faultOf(refusal: string, contents: FileContents): Fault | null {
  const [, section, name, step, field, reason] = REFUSAL.exec(refusal) ?? [];
  if (section === undefined || name === undefined || reason === undefined) return null;
  const steps = contents.schedules?.[name]?.steps ?? [];
  const inStep = step === undefined ? [] : ["steps", steps.findLastIndex((one) => stepName(one) === step)];
  const path: Path = [section, name, ...inStep, ...(field === undefined ? [] : [keyOfField(field)])];
  const message = reason
    .replace(/\b[a-z]\w+Seconds\b/g, keyOfField)
    .replace(", and null for the other", "")
    .replace("Set it to null", "Remove it")
    .replace("Create it first", "Add it to the file");
  return { path, message };
}
