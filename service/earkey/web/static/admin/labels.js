// The console's labels for the API's field names and codes.

export const FIELD_LABELS = {
  alpha: "Ear weight",
  target_fmr: "False-match target",
  threshold: "Threshold",
  min_ear_score: "Minimum ear score",
  min_gesture_score: "Minimum gesture score",
  allow_single_trait: "Allow the gesture alone",
  reject_replays: "Reject replays",
  adapt: "Adapt to gesture changes",
  check_ear: "Refuse photos without an ear",
  reveal_scores: "Show scores to phones",
  delay_after: "Consecutive failures before a delay",
  lock_after: "Consecutive failures before a lock",
  daily_failures: "Daily failures before a delay",
  retention_days: "Idle days before a user is erased",
  engine: "Engine",
  liveness: "Liveness",
  display_name: "Display name",
  allowed_origins: "Allowed web origins",
  allowed_return_urls: "Allowed return URLs",
  user_id: "User id",
  prefix: "Id starts with",
  profile: "Profile",
  consent: "Consent reference",
  reference: "Your reference",
  description: "Description",
  return_url: "Return URL",
  ttl_seconds: "Lifetime in seconds",
  name: "Name",
  scopes: "Scopes",
  rate_limit: "Requests a minute",
  expires_at: "Expiry date",
  since: "From",
  until: "To",
};

export const LIVENESS_MODES = { off: "Off", report: "Report only", require: "Required" };
export const LIVENESS_STATUSES = { passed: "Passed", failed: "Failed", unavailable: "Unavailable" };

const REJECT_REASONS = {
  below_threshold: "Fused score too low",
  ear_below_floor: "Ear did not match",
  gesture_below_floor: "Gesture did not match",
  replay: "Replayed sample",
};

/** The codes that an attempt without a decision can have, by group. */
export const REFUSAL_CODES = {
  Photo: {
    no_ear: "No ear in the photo",
    occluded: "Ear covered",
    blurred: "Photo blurred",
    too_dark: "Photo too dark",
    too_bright: "Photo too bright",
    too_small: "Ear too small",
    unsupported_image: "Unsupported image format",
    corrupt_image: "Photo damaged",
    base64_image: "Photo sent as base64",
    image_too_large: "Photo too large",
  },
  Gesture: {
    no_movement: "Phone hardly moved",
    gesture_too_short: "Gesture too short",
    gesture_too_long: "Gesture too long",
    sensor_not_started: "Sensor not started",
    gesture_too_large: "Gesture too large",
    gesture_gaps: "Gaps in the sensor data",
    gesture_clipped: "Sensor saturated",
    rate_too_low: "Sensor rate too low",
    streams_misaligned: "Sensor streams misaligned",
    gyroscope_required: "Gyroscope data missing",
    missing_gravity: "Gravity missing",
    wrong_units: "Wrong sensor units",
    wrong_time_unit: "Wrong time unit",
    unknown_source: "Unknown sensor source",
    non_finite_value: "Non-finite sensor value",
    malformed_gesture: "Malformed gesture",
  },
  "Device and liveness": {
    challenge_required: "Challenge required",
    signature_required: "Device signature missing",
    invalid_signature: "Device signature invalid",
    invalid_device_key: "Device key invalid",
    invalid_clip: "Clip invalid",
    liveness_not_passed: "Liveness not passed",
  },
  User: {
    unknown_user: "User not enrolled",
    unknown_profile: "Profile not enrolled",
    already_enrolled: "Already enrolled",
    too_many_profiles: "Too many profiles",
    user_locked: "User locked",
    user_must_wait: "User had to wait",
  },
  Request: {
    too_few_samples: "Too few usable samples",
    empty_sample: "Empty sample",
    missing_part: "Part missing",
    too_many_parts: "Too many parts",
    invalid_request: "Invalid request",
  },
};

const CODE_LABELS = Object.assign({}, REJECT_REASONS, ...Object.values(REFUSAL_CODES));

export const getCodeLabel = (code) =>
  Object.hasOwn(CODE_LABELS, code) ? CODE_LABELS[code] : code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");
