/**
 * Enrolls a new user and confirms one payment. Open each printed link on a phone.
 *
 *     EARKEY_URL=https://earkey.example.com EARKEY_API_KEY=ek_... node examples/payment.ts
 */
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline/promises";

import { EarkeyClient } from "earkey-node";

import { createAccount, PaymentBackend } from "./payment-backend.ts";

const EXAMPLE_PIN = "4821";

const earkey = new EarkeyClient({
  url: process.env.EARKEY_URL ?? "http://127.0.0.1:8000",
  apiKey: process.env.EARKEY_API_KEY ?? "",
});
const backend = new PaymentBackend(earkey);
const account = await createAccount(`example-${randomUUID()}`, EXAMPLE_PIN);
const payment = { id: "payment-1", payee: "Example Store", amountEur: 40 };

const enrollment = await backend.startEnrollment(account, "terms-v3");
console.log(`Enroll: ${enrollment.capture_url}`);
console.log(`Enrollment: ${(await earkey.waitForChallenge(enrollment.id)).status}`);

const confirmation = await backend.startPayment(account, payment);
if (confirmation) console.log(`Confirm: ${confirmation.capture_url}`);

if ((await backend.finishPayment(account, payment)) === "ask_for_pin") {
  using terminal = createInterface({ input: process.stdin, output: process.stdout });
  const pin = await terminal.question(`Enter the PIN (${EXAMPLE_PIN}):\n`);
  await backend.payWithPin(account, payment, pin);
}
console.log(`Payment: ${account.paidIds.has(payment.id) ? "paid" : "declined"}`);
