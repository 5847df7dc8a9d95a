// The reference locale. Keys in snake_case are error codes.
const NEW_LINK = "Go back to where you started and try again from there.";
const OTHER_WAY = "Go back and choose another way to confirm that it is you.";

/** @type {import("../../../core.js").Messages} */
export default {
  language: "en",
  loading: "One moment",
  permissions: "Allow the camera and motion",
  checking: "Checking",
  saving: "Saving",
  slow: "This is taking longer than usual. Keep this screen open.",
  retry: "Try again",
  cancel: "Go back",
  returnTo: "Return to {name}",
  closePage: "You can close this page.",
  copyLink: "Copy link",
  linkCopied: "Link copied",
  cameraPreview: "What the front camera sees",
  illustration: "A phone held a hand's length from the ear",
  timeLeft: "Time left: {duration}",
  expiredAt: "Time ran out at {time}.",
  retryAt: "You can try again at {time}.",
  reference: "Reference for support: {id}",
  consent: {
    enroll: {
      title: "Set up your ear key",
      agreement:
        "I agree to {name} keeping pictures of my ear and recordings of my arm's motion, to recognize me later. I can ask to have them erased.",
    },
    verify: {
      title: "Confirm that it is you",
      agreement:
        "I agree to {name} comparing pictures of my ear and my arm's motion with those I set up. The motion may be kept, but not the pictures.",
    },
    oneLift: "{name} asks you to lift this phone to your ear once, as if to answer a call.",
    severalLifts: "{name} asks you to lift this phone to your ear {count} times, as if to answer a call.",
    permissions: "Turn the sound on, and allow the camera and motion when asked.",
    action: "Continue",
  },
  ready: {
    title: "Ready to lift",
    numberedTitle: "Lift {number} of {count}",
    instructions: [
      "Hold the phone in front of you, and tap Start.",
      "At the tone, lift it to your usual ear, with your usual hand.",
      "Stop a hand's length away, screen facing your ear, until the second tone.",
    ],
    action: "Start",
  },
  settling: { title: "Hold still", body: "Wait for the tone." },
  lifting: { title: "Lift now", body: "Hold it there until the second tone." },
  waiting: { title: "Please wait", body: "There have been too many attempts. You can try again in {duration}." },
  unreachable: { title: "No connection", body: "The service is not answering. Check your connection." },
  unconfirmed: {
    title: "Still checking",
    body: "The service is not answering, so the result is not known yet. Check your connection. You need not lift again.",
  },
  outcomes: {
    accepted: { title: "It is you", body: "Thank you, that is all." },
    rejected: { title: "That did not match", body: "Go back to try again, or to confirm it another way." },
    enrolled: { title: "You are set up", body: "Next time, one lift will do." },
  },
  failures: {
    challenge_expired: { title: "This link has expired", body: NEW_LINK },
    challenge_spent: { title: "This link has been used", body: NEW_LINK },
    challenge_cancelled: { title: "This request was canceled", body: NEW_LINK },
    attempts_exhausted: { title: "Too many lifts could not be used", body: NEW_LINK },
    invalid_credential: { title: "This link is not valid", body: `It may be cut short or too old. ${NEW_LINK}` },
    unknown_user: { title: "You are not set up", body: OTHER_WAY },
    unknown_profile: { title: "This phone is not set up", body: OTHER_WAY },
    already_enrolled: { title: "You are set up already", body: "There is nothing more to do." },
    too_many_profiles: { title: "Too many phones are set up", body: "Ask support to remove one." },
    user_locked: { title: "Too many attempts", body: `Ask support to unlock your account. ${OTHER_WAY}` },
    user_must_wait: { title: "Too many attempts", body: OTHER_WAY },
    gyroscope_required: { title: "This phone lacks a sensor", body: `It cannot measure turning. ${OTHER_WAY}` },
    insecure_context: {
      title: "This page is not secure",
      body: "The camera and the sensors need a link that starts with https.",
    },
    unsupported_browser: {
      title: "Open this in your browser",
      body: "The camera cannot be used here. Copy the link and paste it into an up-to-date Safari or Chrome.",
    },
    device_key_missing: {
      title: "This browser is not set up",
      body: "Open this link on the phone and in the browser that you set up. If the phone is new or its browser data was cleared, go back, confirm that it is you another way, and set it up again.",
    },
    key_store_unavailable: {
      title: "This browser cannot keep your key",
      body: "Allow this site to store data, or open the link in your usual browser, outside private browsing.",
    },
    unknown: { title: "Something went wrong", body: NEW_LINK },
  },
  appFailures: {
    challenge_expired: { title: "This request has expired", body: NEW_LINK },
    challenge_spent: { title: "This request has been used", body: NEW_LINK },
    invalid_credential: { title: "This request is not valid", body: NEW_LINK },
    device_key_missing: {
      title: "This phone is not set up",
      body: "Use the phone that you set up. If this one is new or the app was reinstalled, go back, confirm that it is you another way, and set it up again.",
    },
    key_store_unavailable: { title: "This phone cannot keep your key", body: OTHER_WAY },
  },
  hints: {
    camera_denied:
      "The camera is blocked. Allow it in this site's settings, next to the address bar, and try again. If there is no such setting, open this link in your browser.",
    camera_unavailable: "The camera gave no picture. Close other apps that use it, and try again.",
    motion_denied:
      "Motion access is blocked. Allow it in this site's settings and try again. On an iPhone, close the browser fully, open the link again and tap Allow.",
    motion_unavailable: "No motion is reported. Open this link on a phone, and allow motion sensors in its browser.",
    no_ear: "Your ear was not in view. Stop a hand's length away, with the top of the screen facing your ear.",
    too_small: "Your ear was too far away. Bring the phone a little closer.",
    too_dark: "It was too dark. Move to more light, and keep the phone from touching your head.",
    too_bright: "It was too bright. Turn away from the sun or the lamp.",
    blurred: "The picture was blurred. Hold still, a hand's length from your ear, until the second tone.",
    occluded: "Your ear was covered. Move hair, a hat or earphones out of the way.",
    no_movement: "The phone hardly moved. Lift it to your ear as soon as you hear the tone.",
    no_pause: "Hold it at your ear until you hear the second tone. Lower it only then.",
    gesture_too_short: "That was too quick. Wait for the tone, then lift at your usual pace.",
    gesture_clipped: "That was too brisk. Lift the phone more gently.",
    gesture_gaps: "The sensors paused. Keep this screen in front, and try again.",
    rate_too_low: "The sensors are running slowly. Turn off battery saving, and try again.",
    liveness_not_passed:
      "The camera could not follow the movement. Keep it uncovered, find more light, and lift smoothly.",
    network: "The service is not answering. Check your connection, and try again.",
    unusable_sample: "That could not be used. Please try again.",
    unknown: "Something went wrong. Please try again.",
  },
  appHints: {
    camera_denied: "The camera is blocked. Allow it for this app in your phone's settings, and try again.",
    motion_denied: "Motion access is blocked. Allow it for this app in your phone's settings, and try again.",
    motion_unavailable: "This device reports no motion. Use a phone.",
  },
};
