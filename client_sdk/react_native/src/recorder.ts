// Connects the phone's camera, sensors and cues to the core's `recordLift`.
import { createClientError, type Recorder, recordLift, type RecordOptions } from "earkey-client/core";
import { VisionCamera } from "react-native-vision-camera";

import type { FrameStream } from "./camera";
import { CuePlayer } from "./cues";
import { MotionSensors } from "./motion";
import type { Bytes } from "./platform";

export async function openRecorder(frameStream: FrameStream, hasFrontCamera: () => boolean): Promise<Recorder<Bytes>> {
  if (VisionCamera.cameraPermissionStatus !== "authorized" && !(await VisionCamera.requestCameraPermission())) {
    throw createClientError("camera_denied", `The camera permission is ${VisionCamera.cameraPermissionStatus}.`);
  }
  if (!hasFrontCamera()) throw createClientError("camera_unavailable", "VisionCamera lists no front camera.");
  const cuePlayer = new CuePlayer();
  const sensors = new MotionSensors();

  function record(options?: RecordOptions) {
    return recordLift(
      {
        source: "web", // The units that MotionSensors converts to.
        prepare: async () => {},
        playCue: (cue) => cuePlayer.play(cue),
        subscribeToMotion: (listener) => sensors.subscribe(listener),
        startFrameCapture: () => frameStream.startCapture(() => sensors.clock),
      },
      options,
    );
  }

  function close() {
    sensors.stop();
    cuePlayer.close();
  }

  try {
    await sensors.start();
  } catch (error) {
    close();
    throw error;
  }
  return { record, close };
}
