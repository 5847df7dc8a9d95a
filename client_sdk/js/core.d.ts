// The platform-independent core. It needs ES2022, timers and AbortController, and no DOM.
// `Image` is the platform's type for an encoded JPEG: Blob in a browser, Uint8Array or a file elsewhere.

// Samples

/** A time in milliseconds, then x, y and z. */
export type Reading = [number, number, number, number];
export type Sensor = "accelerometer" | "gyroscope";

/** Acceleration includes gravity and is in m/s² (z is +9.81 face up for `web`). Rotation is in deg/s. */
export interface Gesture {
  source: "web" | "web-ios";
  accelerometer: Reading[];
  /** Empty on a phone without one. */
  gyroscope: Reading[];
}

export interface Clip<Image> {
  /** One JPEG of equal frames, stacked vertically. */
  image: Image;
  /** One for each frame, in milliseconds on the gesture's clock. */
  times: number[];
}

/** One movement of the phone to the ear. */
export interface Lift<Image> {
  /** The source of the idempotency key, so resending a lift returns the same response. */
  id: string;
  /** Up to five JPEGs. */
  frames: Image[];
  gesture: Gesture;
  /** Absent without a gyroscope, or if the camera delivered too few frames. */
  clip?: Clip<Image>;
}

// Errors

export interface Problem {
  code: string;
  detail: string;
  status?: number;
  part?: string;
  retry_after?: number;
  request_id?: string;
}

/** An error response (it has a `status`), or a device or network failure. `message` is for developers. */
export class EarkeyError extends Error {
  constructor(problem: Problem, options?: { cause?: unknown });
  code: string;
  status?: number;
  part?: string;
  /** Seconds. */
  retryAfter?: number;
  requestId?: string;
  /** The whole problem document, with members such as `skipped`. */
  problem: Problem;
}

/** Creates an error that has no HTTP status. */
export function createClientError(code: string, detail: string, cause?: unknown): EarkeyError;

// Transport

/** The subset of `fetch` that the core uses. */
export type Fetch = (
  url: string,
  init: { method: string; headers: Record<string, string>; body?: any; signal: AbortSignal },
) => Promise<{ status: number; headers: { get(name: string): string | null }; text(): Promise<string> }>;

export interface TransportOptions {
  /** The service's base URL, with any path prefix. */
  url: string | { toString(): string };
  /** An API key or a challenge token. */
  credential: string;
  fetch: Fetch;
  /** After the first attempt. The default is 3. */
  retries?: number;
  /** For each attempt. The default is 30,000. */
  timeoutMs?: number;
}

export interface CallOptions {
  /** Aborts the request and its retries, with the code `aborted`. */
  signal?: AbortSignal;
  retries?: number;
  timeoutMs?: number;
}

export interface RequestOptions extends CallOptions {
  /** Passed to `fetch` unchanged. */
  body?: unknown;
  /** Serialized as the body, with its Content-Type. */
  json?: unknown;
  headers?: Record<string, string>;
  idempotencyKey?: string;
  /** Whether the request is safe to repeat after an unknown outcome. Default: GET, or it has `idempotencyKey`. */
  idempotent?: boolean;
}

export class Transport {
  constructor(options: TransportOptions);
  /** Returns the parsed JSON, or null for a 204. `path` is relative to `url`, and already percent-encoded. */
  request<Result = unknown>(method: string, path: string, options?: RequestOptions): Promise<Result>;
}

/** Whether the same request may succeed if it is repeated shortly. */
export function isTransientError(error: unknown): boolean;

// Device binding

/** A P-256 key whose private half cannot be exported. */
export interface Signer {
  /** Base64 of the SubjectPublicKeyInfo DER. */
  publicKey: string;
  /** Lower-case hex SHA-256 of that DER. */
  keyId: string;
  /** Returns base64 of the ECDSA SHA-256 signature of the ASCII `message`, in DER or as raw r||s. */
  sign(message: string): Promise<string>;
}

/** Persistent device keys. `alias` is the tenant's name, so all of a phone's profiles in a tenant share one key. */
export interface KeyStore {
  loadSigner(alias: string): Promise<Signer | null>;
  /** Called only after `loadSigner` returned null. The key must be persisted before this resolves. */
  createSigner(alias: string): Promise<Signer>;
}

/** A text part, or a JPEG to send as a file part. */
export type FormPart<Image> = { name: string; text: string } | { name: string; image: Image };

export interface Platform<Image> {
  fetch: Fetch;
  /** Encodes multipart/form-data in the order given. Add `headers` if `fetch` does not set the Content-Type. */
  encodeForm(parts: FormPart<Image>[]): Promise<{ body: unknown; headers?: Record<string, string> }>;
  /** Lower-case hex SHA-256 of an image's bytes, or of ASCII text. */
  computeSha256(data: Image | string): Promise<string>;
  keyStore?: KeyStore;
}

/** The challenge's id and the digest of each sample part, joined by newlines. */
export function buildSignedMessage<Image>(
  challengeId: string,
  parts: FormPart<Image>[],
  computeSha256: Platform<Image>["computeSha256"],
): Promise<string>;

// Challenges

export interface ChallengeInfo {
  id: string;
  purpose: "enroll" | "verify";
  mode: "create" | "add" | "replace" | null;
  tenant: string;
  display_name: string;
  description: string | null;
  return_url: string | null;
  expires_at: string;
  /** Seconds. */
  expires_in: number;
  /** The number of 422 responses that would spend the token. */
  attempts_left: number;
  bind_device: boolean;
  device_key_ids: string[];
  signature_required: boolean;
  liveness: "off" | "report" | "require";
  locked: boolean;
  /** Seconds until the user may make another attempt. */
  retry_after: number | null;
}

export interface ChallengeStatus extends ChallengeInfo {
  status: "pending" | "completed" | "expired" | "cancelled";
  result: Verification | Enrolment | null;
}

/** For display only. A backend reads the outcome from the service. */
export interface Verification {
  id: string;
  decision: "accept" | "reject";
}

export interface Enrolment {
  id: string;
  skipped: { part: string; index: number; code: string; detail: string }[];
}

export interface ChallengeClientOptions {
  /** The service's base URL. */
  url: string | { toString(): string };
  /** After the first attempt. The default is 3. */
  retries?: number;
  /** For each attempt. The default is 30,000. */
  timeoutMs?: number;
  /** Enroll with a device key even if the challenge has no `bind_device`. The default is false. */
  bindDevice?: boolean;
}

/** The calls that a challenge token can make. Each is idempotent and is retried after a transient error. */
export class ChallengeClient<Image> {
  constructor(token: string, options: ChallengeClientOptions, platform: Platform<Image>);
  /** What the token is for. Throws once it is spent or expired. */
  describe(options?: CallOptions): Promise<ChallengeInfo>;
  /** The same fields with `status` and `result`, in every state. */
  getStatus(options?: CallOptions): Promise<ChallengeStatus>;
  /** Returns the device key that `enroll` or `verify` will use, if any. Throws if a required key is unavailable. */
  getSigner(options?: CallOptions): Promise<Signer | null>;
  /** The lift with its usable frames only, best first. Throws the quality code if it is unusable. Spends nothing. */
  check(lift: Lift<Image>, options?: CallOptions): Promise<Lift<Image>>;
  /** Sends each lift's gesture, clip and first frame, so pass lifts that `check` returned. */
  enroll(lifts: Lift<Image>[], options?: CallOptions): Promise<Enrolment>;
  /** A mismatch is a result. An unusable lift throws, and leaves the token valid for another. */
  verify(lift: Lift<Image>, options?: CallOptions): Promise<Verification>;
}

// Recording

export type GestureState = "recording" | "done" | "no_movement" | "no_pause";

/** Accumulates readings and detects the end of a lift. */
export class GestureDetector {
  constructor(source: Gesture["source"]);
  readonly gesture: Gesture;
  /** Readings with a non-finite value are ignored. */
  addReading(sensor: Sensor, reading: Reading): GestureState;
}

export interface FrameQuality {
  /** Mean gray level, 0 to 255. */
  brightness: number;
  /** Mean squared Laplacian. */
  sharpness: number;
}

export interface CapturedFrame {
  /** Milliseconds, on the readings' clock. */
  time: number;
  /** Present only while the full-size frame is retained, so that `encodeFrame` can encode it. */
  quality?: FrameQuality;
}

/** `data` is row-major with 1 (luma) or 4 (RGBA) channels. Use about 160 pixels on the short side. */
export function measureFrame(image: { data: ArrayLike<number>; width: number; height: number }): FrameQuality;
/** The frames to send as `ear` parts: up to five of those that have `quality`. */
export function selectEarFrames<Frame extends CapturedFrame>(frames: Frame[]): Frame[];

/** What a `FrameCapture` should retain and produce. */
export const FRAME_SPEC: {
  /** Of an ear photo, in pixels. */
  readonly longSide: number;
  readonly jpegQuality: number;
  /** Retain one full-size frame in this interval, and the last `retainedCount` of them. */
  readonly retainedIntervalMs: number;
  readonly retainedCount: number;
  /** Retain a grayscale thumbnail of every frame, with this many pixels on the short side. */
  readonly thumbnailSide: number;
};

/** The camera frames of one lift. */
export interface FrameCapture<Image, Frame extends CapturedFrame = CapturedFrame> {
  /** Stops capturing, and returns every frame that has a thumbnail, in time order. */
  stop(): Promise<Frame[]>;
  encodeFrame(frame: Frame): Promise<Image>;
  /** Stacks the thumbnails vertically in one JPEG. `quality` is from 0 to 1. */
  encodeClip(frames: Frame[], quality: number): Promise<{ image: Image; byteLength: number }>;
  /** Stops capturing and frees the frames. Always called last. */
  release(): void;
}

export type Cue = "start" | "end" | "failed";
/** Tone frequencies in Hz, each `noteMs` long, and a vibration pattern in milliseconds (on, off, on). */
export const CUES: Record<Cue, { frequencies: number[]; noteMs: number; vibration: number[] }>;

export interface MotionListener {
  onReading(sensor: Sensor, reading: Reading): void;
  /** The app went to the background, or the recorder was closed. */
  onInterrupt(): void;
}

/** The hardware that `recordLift` drives. */
export interface Devices<Image, Frame extends CapturedFrame = CapturedFrame> {
  source: Gesture["source"];
  /** Called synchronously from `recordLift`, and so within the tap: unlock audio, or reopen the camera. */
  prepare(): Promise<unknown>;
  playCue(cue: Cue): void;
  /** Returns the unsubscribe function. Keep the sensors running between subscriptions. */
  subscribeToMotion(listener: MotionListener): () => void;
  startFrameCapture(): FrameCapture<Image, Frame>;
}

export interface RecordOptions {
  /** Called at the start tone, when the user should lift the phone. */
  onStart?: () => void;
}

/** Plays the start cue, records until the phone comes to rest, plays the end cue and encodes the frames. */
export function recordLift<Image, Frame extends CapturedFrame>(
  devices: Devices<Image, Frame>,
  options?: RecordOptions,
): Promise<Lift<Image>>;

export interface Recorder<Image> {
  /** Records one lift. Call it from a tap. */
  record(options?: RecordOptions): Promise<Lift<Image>>;
  /** Stops the camera and the sensors. */
  close(): void;
}

// Enrollment and verification flow

export type FlowStep =
  "loading" | "consent" | "permissions" | "ready" | "settling" | "lifting" | "checking" | "saving" | "finished";

/** Immutable: each change creates a new object. */
export interface FlowState {
  readonly step: FlowStep;
  /** The latest status, or null until it has loaded. */
  readonly challenge: ChallengeStatus | null;
  /** The number of usable lifts so far. */
  readonly liftIndex: number;
  readonly liftCount: number;
  /** Why the previous attempt at this step failed, or why the flow ended with the outcome `failed`. */
  readonly error: EarkeyError | null;
  /** Of the request in `loading`, `checking` or `saving`. */
  readonly connection: "ok" | "slow" | "lost";
  /** Seconds left in which to start a lift. */
  readonly secondsLeft: number;
  /** The local time (as `Date.now`) at which a lockout delay ends, or null. */
  readonly retryAt: number | null;
  /** Set in `finished`. For display only. */
  readonly outcome: "accepted" | "rejected" | "enrolled" | "failed" | null;
}

export interface FlowOptions<Image> {
  /** Called once by `start`. An exception, such as for a malformed token, finishes the flow. */
  createClient(): ChallengeClient<Image>;
  /** Called before the consent screen. Throw if this device can never record, so that the user is told first. */
  checkSupport?(): void;
  /** Requests permissions and starts the devices. Called synchronously from `proceed`. */
  openRecorder(): Promise<Recorder<Image>>;
}

/** The state machine from a token to an outcome. The methods are bound, for `useSyncExternalStore` and handlers. */
export class CaptureFlow<Image> {
  constructor(options: FlowOptions<Image>);
  getState: () => FlowState;
  /** Returns the unsubscribe function. */
  subscribe: (listener: () => void) => () => void;
  /** Runs the flow once, and resolves with its final state. Never rejects. */
  start: () => Promise<FlowState>;
  /** The screen's action: consent, start a lift or resend. Call it synchronously from a tap. */
  proceed: () => void;
  /** Aborts requests, stops timers and closes the recorder. The flow finishes with the code `aborted`. */
  dispose: () => void;
}

// End-user text

export interface Notice {
  title: string;
  body: string;
}

/** One locale. `{name}` and the like are placeholders. See src/core/locales/en.js for the reference text. */
export interface Messages {
  /** A BCP 47 tag. */
  language: string;
  loading: string;
  permissions: string;
  checking: string;
  saving: string;
  slow: string;
  retry: string;
  cancel: string;
  returnTo: string;
  closePage: string;
  copyLink: string;
  linkCopied: string;
  cameraPreview: string;
  illustration: string;
  timeLeft: string;
  expiredAt: string;
  retryAt: string;
  reference: string;
  consent: Record<"enroll" | "verify", { title: string; agreement: string }> &
    Record<"oneLift" | "severalLifts" | "permissions" | "action", string>;
  ready: { title: string; numberedTitle: string; instructions: string[]; action: string };
  settling: Notice;
  lifting: Notice;
  waiting: Notice;
  unreachable: Notice;
  unconfirmed: Notice;
  outcomes: Record<"accepted" | "rejected" | "enrolled", Notice>;
  /** By error code, for errors that finish the flow. */
  failures: Record<string, Notice> & { unknown: Notice };
  /** By error code, for errors after which the user can try again. */
  hints: Record<string, string> & { unusable_sample: string; unknown: string };
  /** These override `failures` and `hints` in a native app. */
  appFailures: Record<string, Notice>;
  appHints: Record<string, string>;
}

/** By primary language subtag. */
export const LOCALES: Record<string, Messages>;
/** Returns the first of the BCP 47 `languages` that has a translation, else English. */
export function selectMessages(languages: readonly string[], locales?: Record<string, Messages>): Messages;

/** Everything that a screen displays. It never contains an error's `message`. */
export interface Screen {
  title: string;
  body: string | null;
  /** The challenge's `display_name` and `description`. Render both as text. */
  displayName: string | null;
  description: string | null;
  icon: "good" | "bad" | "warn" | "spinner" | null;
  notice: string | null;
  instructions: string[];
  /** The label of a checkbox that must be checked before the action. */
  consent: string | null;
  /** The countdown, or a request id for support. */
  footnote: string | null;
  /** The label of the button that calls `proceed`. */
  action: string | null;
  /** `return_url` with `challenge_id` added. */
  returnLink: { label: string; url: string } | null;
  showsCamera: boolean;
}

/** `host` selects between browser and app wording. The default is `browser`. */
export function describeScreen(state: FlowState, messages: Messages, host?: "browser" | "app"): Screen;
/** End-user advice for any error, for a page that does not use `CaptureFlow`. */
export function describeError(error: unknown, messages: Messages, host?: "browser" | "app"): string;
