// A simulated phone, injected before the page's own scripts. During a lift, readings and camera frames advance in
// lockstep on a simulated clock, so the load on the machine changes nothing that the page records.
(() => {
  if (!isSecureContext) return;
  const ROUNDING_TOLERANCE = 0.06; // Chromium rounds to 0.1 m/s² and 0.1 deg/s.
  const canvas = Object.assign(document.createElement("canvas"), { width: 480, height: 640 });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const recordingStarts = [];
  let frameCallback = null; // The page's pending requestVideoFrameCallback, so non-null while it records.
  let workerResponse;
  let onTrustedEvent;
  let lift;

  const phone = (window.phone = {
    usesVirtualSensors: false,
    // Stretches the page's timeouts of 3 s or more. A test of those timeouts sets it to 1.
    timeoutScale: 20,
    tones: [],
    tracks: [],
    workerFrameCount: 0,

    /** Resolves once the page is recording. `photo` and `clip` are base64 JPEGs. */
    async beginLift({ photo, clip, frameTimes, clipFrameCount }) {
      const decode = (text) => text && createImageBitmap(new Blob([Uint8Array.fromBase64(text)]));
      const images = { photo: await decode(photo), clip: await decode(clip) };
      if (!frameCallback) await new Promise((resolve) => recordingStarts.push(resolve));
      lift = { ...images, frameTimes, clipFrameCount, frameIndex: 0, startTime: performance.now() };
    },

    /** Delivers the frames that are due and then the reading. Returns whether the page is still recording. */
    async playRow([time, ...values]) {
      while (frameCallback && lift.frameTimes[lift.frameIndex] <= time) await deliverFrame(lift.frameIndex++);
      if (phone.usesVirtualSensors) await passTrustedEvent(values, lift.startTime + time);
      else dispatchReading(values, lift.startTime + time);
      await new Promise((resolve) => scheduler.postTask(resolve));
      return Boolean(frameCallback);
    },

    async playRows(rows) {
      for (const row of rows) if (!(await phone.playRow(row))) return false;
      return true;
    },
  });

  function wrapMethod(target, name, wrapper) {
    const original = target[name];
    target[name] = function (...args) {
      return wrapper.call(this, original.bind(this), ...args);
    };
    return original;
  }

  wrapMethod(window, "setTimeout", (original, callback, delayMs, ...args) =>
    original(callback, delayMs >= 3000 ? delayMs * phone.timeoutScale : delayMs, ...args),
  );
  wrapMethod(OscillatorNode.prototype, "start", function (original, when) {
    phone.tones.push(this.frequency.value);
    original(when);
  });

  // Sensors

  const setTimeStamp = (event, value) => Object.defineProperty(event, "timeStamp", { value });

  function dispatchReading([x, y, z, alpha, beta, gamma], time) {
    const values = { accelerationIncludingGravity: { x, y, z }, rotationRate: { alpha, beta, gamma } };
    dispatchEvent(setTimeStamp(new DeviceMotionEvent("devicemotion", values), time));
  }

  /** Lets through the first of Chromium's own events that reports the virtual sensors' new `values`. */
  function passTrustedEvent(values, time) {
    return new Promise((resolve) => {
      onTrustedEvent = (event) => {
        const { x, y, z } = event.accelerationIncludingGravity;
        const { alpha, beta, gamma } = event.rotationRate;
        const errors = [x, y, z, alpha, beta, gamma].map((value, index) => Math.abs(value - values[index]));
        if (Math.max(...errors) > ROUNDING_TOLERANCE) return false;
        onTrustedEvent = undefined;
        resolve();
        return setTimeStamp(event, time);
      };
    });
  }

  addEventListener("devicemotion", (event) => {
    if (event.isTrusted && frameCallback && !onTrustedEvent?.(event)) event.stopImmediatePropagation();
  });

  // Camera

  // The real call still runs, for Chromium's permission check.
  wrapMethod(MediaDevices.prototype, "getUserMedia", async (original, constraints) => {
    for (const track of (await original(constraints)).getTracks()) track.stop();
    const stream = canvas.captureStream(0);
    phone.tracks.push(...stream.getTracks());
    return stream;
  });
  const requestRealFrame = wrapMethod(HTMLVideoElement.prototype, "requestVideoFrameCallback", (_, callback) => {
    frameCallback = callback;
    for (const resolve of recordingStarts.splice(0)) resolve();
  });
  wrapMethod(HTMLVideoElement.prototype, "cancelVideoFrameCallback", () => (frameCallback = null));
  wrapMethod(Worker.prototype, "postMessage", function (original, message, transfer) {
    if (transfer?.length) phone.workerFrameCount++;
    workerResponse = new Promise((resolve) => this.addEventListener("message", resolve, { once: true }));
    original(message, transfer);
  });

  function drawFrame(index) {
    if (index >= lift.clipFrameCount) return context.drawImage(lift.photo, 0, 0);
    const height = lift.clip.height / lift.frameTimes.length;
    context.drawImage(lift.clip, 0, index * height, lift.clip.width, height, 0, 0, canvas.width, canvas.height);
  }

  async function deliverFrame(index) {
    drawFrame(index);
    const presented = new Promise((resolve) => requestRealFrame.call(document.querySelector("video"), resolve));
    // Chromium may drop a requested frame, so the request is repeated until one is presented.
    const requestFrame = () => (context.fillRect(0, 0, 1, 1), phone.tracks.at(-1).requestFrame());
    const timer = setInterval(requestFrame, 1000);
    requestFrame();
    await presented;
    clearInterval(timer);
    const time = lift.startTime + lift.frameTimes[index];
    frameCallback?.(time + 30, { captureTime: time });
    await new Promise((resolve) => scheduler.postTask(resolve));
    await workerResponse;
  }

  // Between lifts the phone lies face up, and the camera sends a frame whenever the video has none.
  setInterval(() => {
    if (frameCallback) return;
    if (!phone.usesVirtualSensors) dispatchReading([0, 0, 9.81, 0, 0, 0], performance.now());
    if (document.querySelector("video")?.readyState) return;
    context.fillStyle = "gray";
    context.fillRect(0, 0, canvas.width, canvas.height);
    phone.tracks.at(-1)?.requestFrame();
  }, 100);
})();
