// The browser client: the core, with Blob as the image type and adapters for the camera, sensors and WebCrypto.
import type * as core from "./core.js";
import { ChallengeClient } from "./core.js";

export { CaptureFlow, describeError, describeScreen, EarkeyError, LOCALES, selectMessages } from "./core.js";
export type {
  ChallengeInfo,
  ChallengeStatus,
  Enrolment,
  FlowState,
  Gesture,
  KeyStore,
  Messages,
  Problem,
  Reading,
  RecordOptions,
  Screen,
  Signer,
  Verification,
} from "./core.js";

export type Lift = core.Lift<Blob>;
export type Recorder = core.Recorder<Blob>;

export interface ChallengeOptions extends core.ChallengeClientOptions {
  fetch?: typeof fetch;
  /** The default keeps non-extractable WebCrypto keys in this origin's IndexedDB. */
  keyStore?: core.KeyStore;
}

/** The calls that a challenge token can make. */
export class Challenge extends ChallengeClient<Blob> {
  constructor(token: string, options: ChallengeOptions);
}

/** Requests motion and the front camera, which then plays in `video`. Call it from a tap, before any `await`. */
export function openRecorder(video: HTMLVideoElement): Promise<Recorder>;

/** Creates the whole enrollment or verification flow for a token. The camera plays in `video`. */
export function createCaptureFlow(
  token: string,
  video: HTMLVideoElement,
  options: ChallengeOptions,
): core.CaptureFlow<Blob>;
