// Runs against the server that tests/client_sdk/test_react_native.py starts. The tests share one enrolled user.
import { act, fireEvent, render, screen, waitFor } from "@testing-library/react-native";
import { Transport } from "earkey-client/core";
import { EarkeyScreen, type EarkeyScreenProps, LOCALES } from "earkey-react-native";
import { fetch } from "expo/fetch";
import { StrictMode } from "react";
import { AppState, Platform } from "react-native";

import App from "../example/App";
import { current, Phone } from "./phone";

const SERVER_URL = process.env.EARKEY_URL!;
const TIMEOUT = { timeout: 30_000 };
const TEXT = LOCALES.en!;
const ENROLLMENT_STREAMS = [0, 1, 2, 3, 4].map((index) => `genuine-${index}`);
const backend = new Transport({ url: SERVER_URL, credential: process.env.EARKEY_API_KEY!, fetch });
const enrolledPhone = new Phone();
let enrollmentId: string;

function switchToPhone(phone: Phone, settings: Partial<Phone> = {}): Phone {
  current.phone = Object.assign(new Phone(), { keys: phone.keys }, settings);
  jest.replaceProperty(Platform, "OS", current.phone.os);
  return current.phone;
}

function createChallenge(fields: object) {
  const json = { user_id: "u1", purpose: "verify", ...fields };
  return backend.request<{ id: string; token: string; capture_url: string }>("POST", "challenges", { json });
}

async function getResult(challengeId: string) {
  return (await backend.request<{ result: unknown }>("GET", `challenges/${challengeId}`)).result;
}

async function openChallenge(fields: object = {}, props: Partial<EarkeyScreenProps> = {}): Promise<string> {
  const { id, token } = await createChallenge(fields);
  await render(<EarkeyScreen url={SERVER_URL} token={token} onClose={() => {}} {...props} />, { wrapper: StrictMode });
  return id;
}

async function pressButton(name: string | RegExp): Promise<void> {
  await fireEvent.press(await screen.findByRole("button", { name }, TIMEOUT));
}

async function giveConsent(): Promise<void> {
  await fireEvent(await screen.findByLabelText(/^I agree/, {}, TIMEOUT), "valueChange", true);
  await pressButton(TEXT.consent.action);
}

async function startLift(): Promise<void> {
  await pressButton(TEXT.ready.action);
  await waitFor(() => expect(current.phone.isCapturing).toBe(true), TIMEOUT);
}

async function performLift(streamName: string): Promise<void> {
  await startLift();
  await act(() => current.phone.playStream(streamName));
}

async function enroll(fields: object, streamNames: string[], props?: Partial<EarkeyScreenProps>) {
  const id = await openChallenge({ purpose: "enroll", consent: "terms-v1", ...fields }, props);
  await giveConsent();
  for (const streamName of streamNames) await performLift(streamName);
  await screen.findByText(TEXT.outcomes.enrolled.title, {}, TIMEOUT);
  await screen.unmount();
  return id;
}

async function verify(streamName: string, outcome: "accepted" | "rejected", fields?: object) {
  const id = await openChallenge(fields);
  await giveConsent();
  await performLift(streamName);
  await screen.findByText(TEXT.outcomes[outcome].title, {}, TIMEOUT);
  return getResult(id);
}

beforeAll(async () => {
  // Several tests play the same stream.
  await backend.request("PATCH", "policy", {
    json: { reject_replays: false, adapt: false, display_name: "Example Bank" },
  });
  switchToPhone(enrolledPhone);
  enrollmentId = await enroll({}, ENROLLMENT_STREAMS);
});

beforeEach(() => switchToPhone(enrolledPhone));

test("enrollment binds the device by default and sends clips that pass", async () => {
  expect(await getResult(enrollmentId)).toMatchObject({ device_bound: true, liveness: "passed", skipped: [] });
});

test.each<Partial<Phone>>([{ os: "android" }, { os: "android", cameraClockLag: 4000 }, { os: "ios" }])(
  "the genuine user is accepted with liveness required on %j",
  async (settings) => {
    const phone = switchToPhone(enrolledPhone, settings);
    const result = await verify("genuine-5", "accepted", { liveness: "require" });
    expect(result).toMatchObject({ decision: "accept", device_bound: true, liveness: "passed" });
    expect(phone).toMatchObject({ undisposedFrameCount: 0, isCameraActive: false, playedUris: { length: 2 } });
    expect(phone.sensorListeners.accelerometer.size).toBe(0);
  },
);

test("an impostor with the enrolled phone is rejected", async () => {
  expect(await verify("impostor-0", "rejected")).toMatchObject({ decision: "reject" });
});

test("another phone is told before the lift, and an added sample moves the binding to it", async () => {
  const newPhone = switchToPhone(new Phone());
  const before = await backend.request<{ failures: number }>("GET", "users/u1");
  await openChallenge();
  await screen.findByText(TEXT.appFailures.device_key_missing!.title, {}, TIMEOUT);
  await screen.unmount();
  expect(await backend.request("GET", "users/u1")).toMatchObject({ failures: before.failures });

  await enroll({ mode: "add" }, ["genuine-6"]);
  enrolledPhone.keys = newPhone.keys; // For the other tests.
  expect(await verify("genuine-5", "accepted")).toMatchObject({ device_bound: true });
});

test("a phone without a keystore enrolls only with bindDevice off, and needs no gyroscope", async () => {
  switchToPhone(new Phone(), { hasKeystore: false, hasGyroscope: false });
  await openChallenge({ user_id: "unbound", purpose: "enroll", consent: "terms-v1" });
  await giveConsent();
  await screen.findByText(TEXT.appFailures.key_store_unavailable!.title, {}, TIMEOUT);
  await screen.unmount();
  const id = await enroll({ user_id: "unbound" }, ENROLLMENT_STREAMS, { bindDevice: false });
  expect(await getResult(id)).toMatchObject({ device_bound: false, liveness: "unavailable" });
});

test("the screen shows the description, and asks for consent and then the camera", async () => {
  switchToPhone(enrolledPhone, { grantsCameraPermission: false });
  await openChallenge({ description: "Pay 40 EUR" });
  expect(await screen.findByRole("button", { name: TEXT.consent.action }, TIMEOUT)).toBeDisabled();
  expect(screen.getByText("Pay 40 EUR")).toBeOnTheScreen();
  await giveConsent();
  await screen.findByText(TEXT.appHints.camera_denied!, {}, TIMEOUT);
  current.phone.grantsCameraPermission = true;
  await pressButton(TEXT.retry);
  await screen.findByText(TEXT.ready.title, {}, TIMEOUT);
});

test("leaving the app interrupts a lift, and the next lift finishes the flow once", async () => {
  const onFinish = jest.fn();
  const onClose = jest.fn();
  await openChallenge({}, { onFinish, onClose });
  await giveConsent();
  await startLift();
  await act(async () => jest.mocked(AppState.addEventListener).mock.lastCall![1]("background"));
  expect(screen.getByText(TEXT.hints.gesture_gaps!)).toBeOnTheScreen();
  await performLift("genuine-5");
  await pressButton("Return to Example Bank");
  expect(onFinish.mock.calls).toMatchObject([[{ outcome: "accepted" }]]);
  expect(onClose.mock.calls).toMatchObject([[{ outcome: "accepted" }]]);
});

test("a new token releases the devices and asks for consent again, without onFinish", async () => {
  const onFinish = jest.fn();
  await openChallenge({}, { onFinish });
  await giveConsent();
  await startLift();
  const { token } = await createChallenge({});
  await screen.rerender(<EarkeyScreen url={SERVER_URL} token={token} onFinish={onFinish} onClose={() => {}} />);
  expect(await screen.findByRole("button", { name: TEXT.consent.action }, TIMEOUT)).toBeDisabled();
  expect(current.phone).toMatchObject({ isCapturing: false, isCameraActive: false });
  expect(current.phone.sensorListeners.accelerometer.size).toBe(0);
  expect(onFinish).not.toHaveBeenCalled();
});

test("the example app verifies from a capture link", async () => {
  const challenge = await createChallenge({});
  await render(<App />);
  await fireEvent.changeText(screen.getByPlaceholderText("Paste a capture link"), challenge.capture_url);
  await pressButton(/open/i);
  await giveConsent();
  await performLift("genuine-5");
  await pressButton("Return to Example Bank");
  expect(screen.getByText("Last outcome: accepted")).toBeOnTheScreen();
});
