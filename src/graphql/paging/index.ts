export * from "./connection";
export * from "./cursors";
export * from "./keyset";
