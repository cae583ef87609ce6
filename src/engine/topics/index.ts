export * from "./adopt";
export * from "./batches";
export * from "./deliveries";
export * from "./publish";
export * from "./topics";
