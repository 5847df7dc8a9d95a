import type { components } from "./openapi.ts";

type Schemas = components["schemas"];

export type Challenge = Schemas["Challenge"];
export type ChallengeRequest = Schemas["ChallengeRequest"];
export type Enrolled = Schemas["Enrolled"];
export type IssuedChallenge = Schemas["IssuedChallenge"];
export type Problem = Schemas["Problem"];
export type User = Schemas["User"];
export type Verification = Schemas["Verification"];

export type AcceptedChallenge = Challenge & { result: Verification & { decision: "accept" } };
