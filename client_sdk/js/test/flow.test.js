import assert from "node:assert/strict";
import { test } from "node:test";
import { CaptureFlow, createClientError, describeScreen, LOCALES } from "../src/core/index.js";
import {
  ACCEPT,
  FakeService,
  hang,
  makeLift,
  makeProblem,
  MemoryKeyStore,
  USABLE_REPORT,
  useFakeClock,
} from "./fakes.js";

const ENROLLMENT = { purpose: "enroll", mode: "create" };

/** Starts a flow on a fake clock. `setup.tap` performs the screen's action and lets the flow settle. */
async function startFlow(context, { responses, challenge, isReachable = true, recordErrors = [] } = {}) {
  const advance = useFakeClock(context);
  const service = Object.assign(new FakeService(responses, challenge), { isReachable });
  let liftCount = 0;
  const recorder = {
    close: context.mock.fn(),
    async record() {
      if (recordErrors.length) throw recordErrors.shift();
      return makeLift(`lift${liftCount++}`);
    },
  };
  const openRecorder = context.mock.fn(async () => recorder);
  const createClient = () => service.createClient({ retries: 3, keyStore: new MemoryKeyStore() });
  const flow = new CaptureFlow({ createClient, openRecorder });
  const getScreen = () => describeScreen(flow.getState(), LOCALES.en);
  const history = [];
  flow.subscribe(() => history.push(getScreen()));
  flow.start();
  await advance();

  async function tap(count = 1) {
    for (let index = 0; index < count; index++) {
      flow.proceed();
      await advance();
    }
  }
  return { flow, service, recorder, openRecorder, advance, tap, getScreen, history };
}

const commit = (service) => Object.assign(service.challenge, { status: "completed", result: ACCEPT });

test("the recorder opens synchronously in the first tap only, and closes at the outcome", async (context) => {
  const { flow, openRecorder, recorder, advance, tap } = await startFlow(context, { responses: [ACCEPT] });
  flow.proceed();
  flow.proceed();
  assert.equal(openRecorder.mock.callCount(), 1);
  await advance();
  await tap();
  assert.deepEqual([(await flow.start()).outcome, recorder.close.mock.callCount()], ["accepted", 1]);
});

test("enrollment repeats an unusable lift, and restarts if the set is rejected", async (context) => {
  const darkReport = { ...USABLE_REPORT, ears: [{ usable: false, code: "too_dark" }] };
  const reports = Array(5).fill(USABLE_REPORT);
  const responses = [
    darkReport,
    ...reports,
    makeProblem(422, "too_few_samples"),
    ...reports,
    { id: "e1", skipped: [] },
  ];
  const { service, tap, getScreen } = await startFlow(context, { responses, challenge: ENROLLMENT });
  await tap(2);
  assert.deepEqual([getScreen().title, getScreen().notice], ["Lift 1 of 5", LOCALES.en.hints.too_dark]);
  await tap(4);
  assert.deepEqual([getScreen().title, getScreen().notice], ["Lift 5 of 5", null]);
  await tap();
  assert.deepEqual([getScreen().title, getScreen().notice], ["Lift 1 of 5", LOCALES.en.hints.unusable_sample]);
  await tap(5);
  assert.deepEqual(
    [getScreen().title, service.getParts(service.uploads.length - 1, "gesture").length],
    ["You are set up", 5],
  );
});

test("a response that never arrives shows Checking and then the committed outcome", async (context) => {
  const { service, advance, tap, getScreen } = await startFlow(context, {
    responses: [(service) => (commit(service), hang())],
  });
  await tap(2);
  assert.equal(getScreen().title, "Checking");
  await advance(3500);
  assert.deepEqual([getScreen().title, service.uploads.length], ["It is you", 1]);
});

test("an outage that outlasts the challenge still ends in the committed outcome", async (context) => {
  const commitAndDisconnect = (service) => (commit(service), (service.isReachable = false), hang());
  const { service, advance, tap, getScreen } = await startFlow(context, { responses: [commitAndDisconnect] });
  await tap(2);
  await advance(3500);
  assert.equal(getScreen().notice, LOCALES.en.slow);
  await advance(4000);
  assert.deepEqual([getScreen().title, getScreen().action], ["Still checking", "Try again"]);
  await advance(200_000);
  assert.equal(getScreen().title, "Still checking");
  service.isReachable = true;
  await advance(8000);
  assert.equal(getScreen().title, "It is you");
});

test("a lift that never arrived is resent without a tap when the service returns", async (context) => {
  const { service, advance, tap, getScreen } = await startFlow(context, { responses: [ACCEPT] });
  await tap();
  service.isReachable = false;
  await tap();
  await advance(10_000);
  service.isReachable = true;
  await advance(8000);
  assert.equal(getScreen().title, "It is you");
  assert.deepEqual([...new Set(service.uploads.map(({ headers }) => headers["Idempotency-Key"]))], ["lift0"]);
});

test("a slow upload is not restarted while the service responds", async (context) => {
  const respondSlowly = () => new Promise((resolve) => setTimeout(resolve, 20_000, ACCEPT));
  const { service, advance, tap, getScreen } = await startFlow(context, { responses: [respondSlowly] });
  await tap(2);
  await advance(21_000);
  assert.deepEqual([getScreen().title, service.uploads.length], ["It is you", 1]);
});

test("a service that hangs at load is reported within 8 s, and the flow resumes", async (context) => {
  const { service, advance, getScreen } = await startFlow(context, { isReachable: false });
  await advance(7500);
  assert.equal(getScreen().title, "No connection");
  service.isReachable = true;
  await advance(8000);
  assert.equal(getScreen().title, "Confirm that it is you");
});

test("a server error offers a resend, and its detail is never displayed", async (context) => {
  const responses = [makeProblem(500, "internal_error"), makeProblem(403, "origin_not_allowed", { request_id: "r1" })];
  const { tap, getScreen, history } = await startFlow(context, { responses });
  await tap(2);
  assert.equal(getScreen().action, "Try again");
  await tap();
  assert.deepEqual([getScreen().title, getScreen().footnote], ["Something went wrong", "Reference for support: r1"]);
  assert.doesNotMatch(JSON.stringify(history), /OPERATOR/);
});

test("the countdown ends the flow before a lift could be too late", async (context) => {
  const { advance, tap, getScreen } = await startFlow(context);
  await tap();
  await advance(10_000);
  assert.equal(getScreen().footnote, "Time left: 1:45");
  await advance(105_000);
  assert.equal(getScreen().title, "This link has expired");
  assert.match(getScreen().body, /Time ran out at 12:02/);
});

test("a lockout delay blocks the action until it has elapsed", async (context) => {
  const { service, openRecorder, advance, tap, getScreen } = await startFlow(context, {
    challenge: { retry_after: 8 },
  });
  service.challenge.retry_after = null;
  await tap();
  assert.match(getScreen().body, /try again in 0:08/);
  assert.equal(openRecorder.mock.callCount(), 0);
  await advance(8500);
  assert.equal(getScreen().action, "Continue");
});

test("a cancellation is noticed while the page is idle", async (context) => {
  const { service, recorder, advance, tap, getScreen } = await startFlow(context);
  await tap();
  service.challenge.status = "cancelled";
  await advance(10_500);
  assert.deepEqual([getScreen().title, recorder.close.mock.callCount()], ["This request was canceled", 1]);
});

test("a 422 that spends the token ends the flow", async (context) => {
  const responses = [USABLE_REPORT, makeProblem(422, "invalid_clip")];
  const { tap, getScreen } = await startFlow(context, { responses, challenge: { attempts_left: 1 } });
  await tap(2);
  assert.deepEqual([getScreen().title, getScreen().action], ["Too many lifts could not be used", null]);
});

test("a recording error gives a hint and sends nothing", async (context) => {
  const { service, tap, getScreen } = await startFlow(context, { recordErrors: [createClientError("no_pause", "")] });
  await tap(2);
  assert.deepEqual([getScreen().notice, getScreen().action, service.uploads], [LOCALES.en.hints.no_pause, "Start", []]);
});

for (const [challenge, expected] of [
  [{ status: "completed", result: { id: "v1", decision: "reject" }, locked: true }, /That did not match/],
  [{ locked: true }, /Ask support to unlock/],
  [{ retry_after: 590 }, /You can try again at 12:10/],
  [{ signature_required: true, device_key_ids: ["0a"] }, /This browser is not set up/],
  [{ status: "expired" }, /^This link has expired Go back/],
]) {
  test(`${JSON.stringify(challenge)} finishes before consent, with the return link`, async (context) => {
    const returnUrl = "acme://pay?order=a%20b+c&challenge_id=old#top";
    const { getScreen } = await startFlow(context, { challenge: { ...challenge, return_url: returnUrl } });
    const { title, body, action, returnLink } = getScreen();
    assert.match(`${title} ${body}`, expected);
    assert.deepEqual(
      [action, returnLink],
      [null, { label: "Return to Acme Pay", url: "acme://pay?order=a%20b+c&challenge_id=c1#top" }],
    );
  });
}

test("dispose aborts the upload, closes the recorder and stops polling", async (context) => {
  const { flow, service, recorder, advance, tap } = await startFlow(context, { responses: [hang] });
  await tap(2);
  flow.dispose();
  await advance();
  const requestCount = service.requests.length;
  await advance(60_000);
  assert.deepEqual([service.uploads[0].signal.aborted, recorder.close.mock.callCount()], [true, 1]);
  assert.deepEqual([(await flow.start()).error.code, service.requests.length], ["aborted", requestCount]);
});
