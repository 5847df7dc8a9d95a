import { CaptureFlow, ChallengeClient, describeScreen, selectMessages } from "earkey-client/core";
import type { FlowState, KeyStore, Messages, Screen } from "earkey-client/core";
import { useEffect, useEffectEvent, useMemo, useReducer, useRef, useSyncExternalStore } from "react";
import { AppState } from "react-native";
import { type CameraViewProps, CommonResolutions, useCameraDevice, useFrameOutput } from "react-native-vision-camera";

import { createFrameStream } from "./camera";
import { hardwareKeyStore } from "./key-store";
import { createPlatform } from "./platform";
import { openRecorder } from "./recorder";

// Stabilization would remove the image motion that the liveness check compares with the gyroscope.
const CAMERA_CONSTRAINTS: CameraViewProps["constraints"] = [
  { videoStabilizationMode: "off" },
  { previewStabilizationMode: "off" },
  { fps: 30 },
];

export interface EarkeyOptions {
  /** The service's base URL. */
  url: string;
  /** A challenge token from your backend. It decides whether the user enrolls or verifies. A new one starts over. */
  token: string;
  /** Whether an enrollment binds the profile to this phone. The default is true. */
  bindDevice?: boolean;
  /** The default is `hardwareKeyStore`. */
  keyStore?: KeyStore;
  /** The default is the phone's language if it has a translation, else English. */
  messages?: Messages;
  /** Called once for each token. `state.outcome` is for display: your backend reads the outcome from the service. */
  onFinish?: (state: FlowState) => void;
}

export interface Earkey {
  state: FlowState;
  /** The text and controls to display for `state`. */
  screen: Screen;
  messages: Messages;
  /** The handler of the button labeled `screen.action`. */
  proceed: () => void;
  /** While this is set, render VisionCamera's `<Camera {...cameraProps} />`. */
  cameraProps: CameraViewProps | null;
}

/** Runs one challenge: consent, permissions, the lifts and the outcome. Unmounting releases the camera and sensors. */
export function useEarkey(options: EarkeyOptions): Earkey {
  const { url, token } = options;
  const device = useCameraDevice("front");
  const latest = useRef({ options, device });
  useEffect(() => void (latest.current = { options, device }));

  const [restartCount, restart] = useReducer((count: number) => count + 1, 0);
  const { flow, frameStream } = useMemo(() => {
    const frameStream = createFrameStream();
    const flow = new CaptureFlow({
      createClient() {
        const { bindDevice = true, keyStore = hardwareKeyStore } = latest.current.options;
        return new ChallengeClient(token, { url, bindDevice }, createPlatform(keyStore));
      },
      openRecorder: () => openRecorder(frameStream, () => latest.current.device !== undefined),
    });
    return { flow, frameStream };
  }, [url, token, restartCount]);

  const onFinish = useEffectEvent((state: FlowState) => options.onFinish?.(state));
  useEffect(() => {
    // A flow runs once, and React runs an effect again after its cleanup in StrictMode, Activity and Fast Refresh.
    const { step, error } = flow.getState();
    if (step === "finished") return error?.code === "aborted" ? restart() : undefined;
    void flow.start().then((state) => state.error?.code !== "aborted" && onFinish(state));
    return flow.dispose;
  }, [flow]);

  const state = useSyncExternalStore(flow.subscribe, flow.getState);
  const isActive = useSyncExternalStore(subscribeToAppState, () => AppState.currentState !== "background");
  const frameOutput = useFrameOutput({
    targetResolution: CommonResolutions.VGA_4_3,
    pixelFormat: "yuv",
    onFrame: frameStream.onFrame,
  });
  const outputs = useMemo(() => [frameOutput], [frameOutput]);

  const messages = options.messages ?? getDefaultMessages();
  const screen = describeScreen(state, messages, "app");
  const needsCamera = device && screen.showsCamera && state.step !== "permissions";
  const cameraProps = needsCamera ? { device, isActive, outputs, constraints: CAMERA_CONSTRAINTS } : null;
  return { state, screen, messages, proceed: flow.proceed, cameraProps };
}

function subscribeToAppState(listener: () => void): () => void {
  const subscription = AppState.addEventListener("change", listener);
  return () => subscription.remove();
}

function getDefaultMessages(): Messages {
  return selectMessages([new Intl.DateTimeFormat().resolvedOptions().locale]);
}
