// Makes JSON.parse keep a number that a double may not hold, such as a 64-bit id, so that JSON.stringify writes it back
// digit for digit. It is replaced for the whole page, because Apollo Client and GraphiQL take no parser of ours.

const MAYBE_LONG = /[\d.]{16}|\d[eE][+-]?\d{3}/;

class ExactNumber {
  constructor(readonly text: string) {}

  /** Apollo Client copies its results, and a copy of a raw JSON value would be an ordinary object. */
  toJSON(): unknown {
    return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(this.text);
  }
}

function keepDigits(_: string, value: unknown, { source }: { source?: string } = {}): unknown {
  const isChanged = typeof value === "number" && source && source !== String(value) && MAYBE_LONG.test(source);
  return isChanged ? new ExactNumber(source) : value;
}

const parse = JSON.parse;
JSON.parse = (text, reviver): unknown => parse(text, reviver ?? (MAYBE_LONG.test(text) ? keepDigits : undefined));
