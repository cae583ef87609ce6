import { formatDuration } from "../../text/durations";

/** The API counts in seconds, and says so in its names. */
export const keyOfField = (field: string): string => field.replace(/Seconds$/, "");

/** A text of the API's, with the file's keys in place of the fields that it names. */
export const inFileWords = (text: string): string => text.replace(/\b[a-z]\w+Seconds\b/g, keyOfField);

/** One of the API's settings as the file writes it. */
export function asWritten(field: string, value: unknown): [key: string, value: unknown] {
  const key = keyOfField(field);
  return [key, key !== field && typeof value === "number" ? formatDuration(value) : value];
}
