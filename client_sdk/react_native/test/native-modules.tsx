// Replaces each native module with one that acts on `current.phone`. Keys, hashes, JPEGs and HTTP are real.
import * as mockCrypto from "node:crypto";
import * as mockVm from "node:vm";

import * as mockReact from "react";
import mockSharp from "sharp";

import { type Listener, current as mockCurrent } from "./phone";

// jest-expo replaces the global fetch with a stub, so Node's is taken from outside the sandbox.
jest.mock("expo/fetch", () => ({ fetch: mockVm.runInThisContext("fetch") }));

jest.mock("expo-crypto", () => ({
  CryptoDigestAlgorithm: { SHA256: "SHA-256" },
  digest: (algorithm: string, data: Uint8Array<ArrayBuffer>) => mockCrypto.subtle.digest(algorithm, data),
  randomUUID: mockCrypto.randomUUID,
}));

jest.mock("expo-audio", () => ({
  createAudioPlayer: ({ uri }: { uri: string }) => ({
    seekTo: async () => {},
    play: () => mockCurrent.phone.playedUris.push(uri),
    release() {},
  }),
}));

jest.mock("expo-sensors", () => {
  const createSensor = (name: "accelerometer" | "gyroscope") => ({
    isAvailableAsync: async () => name === "accelerometer" || mockCurrent.phone.hasGyroscope,
    setUpdateInterval() {},
    addListener(listener: Listener) {
      const listeners = mockCurrent.phone.sensorListeners[name].add(listener);
      return { remove: () => listeners.delete(listener) };
    },
  });
  return { Accelerometer: createSensor("accelerometer"), Gyroscope: createSensor("gyroscope") };
});

jest.mock("react-native-worklets", () => ({
  scheduleOnRN: (callback: Function, argument: unknown) => queueMicrotask(() => callback(argument)),
  createSynchronizable: () => ({
    getDirty: () => mockCurrent.phone.isCapturing,
    setBlocking: (value: boolean) => (mockCurrent.phone.isCapturing = value),
  }),
}));

jest.mock("react-native-vision-camera", () => {
  const device = { position: "front" };
  return {
    CommonResolutions: { VGA_4_3: { width: 480, height: 640 } },
    VisionCamera: {
      cameraPermissionStatus: "not-determined",
      requestCameraPermission: async () => mockCurrent.phone.grantsCameraPermission,
    },
    useCameraDevice: () => device,
    useFrameOutput: ({ onFrame }: { onFrame: unknown }) => mockReact.useMemo(() => ({ onFrame }), [onFrame]),
    Camera({ isActive, outputs }: { isActive: boolean; outputs: { onFrame: () => void }[] }) {
      mockReact.useEffect(() => {
        const phone = Object.assign(mockCurrent.phone, { isCameraActive: isActive, onFrame: outputs[0]?.onFrame });
        return () => void (phone.isCameraActive = false);
      }, [isActive, outputs]);
      return null;
    },
  };
});

jest.mock("react-native-nitro-image", () => ({
  Images: {
    loadFromRawPixelData: ({ buffer, width, height }: { buffer: ArrayBuffer; width: number; height: number }) => ({
      async toEncodedImageDataAsync(_format: string, quality: number) {
        const image = mockSharp(Buffer.from(buffer), { raw: { width, height, channels: 4 } });
        return { buffer: new Uint8Array(await image.jpeg({ quality }).toBuffer()).buffer };
      },
      dispose() {},
    }),
  },
}));

jest.mock("@pagopa/io-react-native-crypto", () => ({
  async generate(keyTag: string) {
    const { keys, hasKeystore } = mockCurrent.phone;
    if (!hasKeystore || keys.has(keyTag)) throw new Error(hasKeystore ? "KEY_ALREADY_EXISTS" : "UNSUPPORTED_DEVICE");
    keys.set(keyTag, mockCrypto.generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey);
  },
  async getPublicKeyFixed(keyTag: string) {
    const key = mockCurrent.phone.keys.get(keyTag);
    if (!key) throw new Error("PUBLIC_KEY_NOT_FOUND");
    return mockCrypto.createPublicKey(key).export({ format: "jwk" });
  },
  sign: async (message: string, keyTag: string) =>
    mockCrypto.sign("sha256", Buffer.from(message), mockCurrent.phone.keys.get(keyTag)!).toString("base64"),
}));
