export { EarkeyError, LOCALES } from "earkey-client/core";
export type { FlowState, KeyStore, Messages, Screen, Signer } from "earkey-client/core";
export { EarkeyScreen, type EarkeyScreenProps } from "./EarkeyScreen";
export { hardwareKeyStore } from "./key-store";
export { type Earkey, type EarkeyOptions, useEarkey } from "./use-earkey";
