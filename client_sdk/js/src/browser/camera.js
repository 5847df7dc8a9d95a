// The front camera's stream.
import { createClientError } from "../core/error.js";
import { FRAME_SPEC } from "../core/frames.js";

const CONSTRAINTS = { facingMode: "user", width: { ideal: FRAME_SPEC.longSide }, frameRate: { ideal: 30 } };

/** Opens the camera, or reopens it if its track has ended or is muted. @param {HTMLVideoElement} video */
export async function startCamera(video) {
  try {
    // iOS ends or mutes the track during a call, or when another app or tab uses the camera.
    if (!getTracks(video).some((track) => track.readyState === "live" && !track.muted)) {
      stopCamera(video);
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: CONSTRAINTS });
    }
    video.muted = video.playsInline = true; // Otherwise iOS plays it full screen, or not at all.
    await video.play();
  } catch (cause) {
    stopCamera(video);
    throw cause instanceof DOMException && cause.name === "NotAllowedError"
      ? createClientError("camera_denied", "Camera permission was denied.", cause)
      : createClientError("camera_unavailable", `The front camera could not be opened: ${cause}`, cause);
  }
}

/** @param {HTMLVideoElement} video */
export function stopCamera(video) {
  for (const track of getTracks(video)) track.stop();
  video.srcObject = null;
}

/** @param {HTMLVideoElement} video */
const getTracks = (video) => /** @type {MediaStream | null} */ (video.srcObject)?.getTracks() ?? [];
