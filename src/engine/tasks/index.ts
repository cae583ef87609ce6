export * from "./ahead";
export * from "./best-first";
export * from "./close-attempts";
export * from "./deal";
export * from "./leases";
export * from "./offers";
export * from "./open-attempts";
export * from "./task-states";
