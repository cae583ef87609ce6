import type { Pipeline } from "../../graphql/execution/pipeline";
import type { Metrics } from "../metrics/metrics";
import type { Traffic } from "./traffic";

/** The parts of a gateway that its transports share. */
export interface Host {
  pipeline: Pipeline;
  traffic: Traffic;
  metrics: Metrics;
}
