export * from "./audit";
export * from "./caller";
export * from "./keyring";
export * from "./lookup";
export * from "./secrets";
