export { type ClientOptions, EarkeyClient, isAccepted } from "./client.ts";
export { ApiError, EarkeyError, TransportError } from "./errors.ts";
export type { components, operations, paths } from "./openapi.ts";
export type * from "./types.ts";
