export * from "./columns";
export * from "./fields";
export * from "./json-scalar";
export * from "./node";
export * from "./settings";
