/** How much a slow test does: CI runs the short form, with the same assertions. */
export const sized = <T>({ short, full }: { short: T; full: T }): T =>
  process.env.TICKGATE_TEST_SLOW === "short" ? short : full;

/** A chaos test that the short form leaves out, since another of its kind stands for it. */
export const itInFullForm = sized({ short: it.skip, full: it });
