/**
 * A backend that confirms payments with Earkey, and falls back on a PIN.
 * Each method of PaymentBackend would be one route of yours, called for a signed-in user.
 */
import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { promisify } from "node:util";

import { type EarkeyClient, EarkeyError, isAccepted, type IssuedChallenge } from "earkey-node";

const MAX_PIN_ATTEMPTS = 3;
const LARGE_PAYMENT_EUR = 500;

/** A row of your own database. */
export interface Account {
  userId: string;
  pinSalt: Buffer;
  pinHash: Buffer;
  pinFailures: number;
  /** The open challenge's id, by payment id. */
  challengeIds: Map<string, string>;
  paidIds: Set<string>;
}

/** Read from your own database, never from the phone. */
export interface Payment {
  id: string;
  payee: string;
  amountEur: number;
}

const deriveKey = promisify<string, Buffer, number, { N: number; p: number }, Buffer>(scrypt);

function hashPin(pin: string, salt: Buffer): Promise<Buffer> {
  return deriveKey(pin, salt, 64, { N: 2 ** 14, p: 5 });
}

export async function createAccount(userId: string, pin: string): Promise<Account> {
  const pinSalt = randomBytes(16);
  const pinHash = await hashPin(pin, pinSalt);
  return { userId, pinSalt, pinHash, pinFailures: 0, challengeIds: new Map(), paidIds: new Set() };
}

/** The user is not enrolled, is locked or must wait, or the service is down: the PIN takes over. */
function ignoreEarkeyError(error: unknown): null {
  if (error instanceof EarkeyError) return null;
  throw error;
}

export class PaymentBackend {
  readonly #earkey: EarkeyClient;

  /** The client's key needs the scopes `enroll` and `verify`, and never leaves the backend. */
  constructor(earkey: EarkeyClient) {
    this.#earkey = earkey;
  }

  /**
   * Give the result's `token` to an app, or its `capture_url` to a browser. Whoever uses it will verify as this user,
   * so call this only after a check that is independent of the PIN and the phone, such as a code sent by email.
   */
  startEnrollment(account: Account, consent: string): Promise<IssuedChallenge> {
    return this.#earkey.createChallenge({ user_id: account.userId, purpose: "enroll", consent });
  }

  /** Returns null when the user must enter the PIN instead. */
  async startPayment(account: Account, payment: Payment): Promise<IssuedChallenge | null> {
    const challenge = await this.#earkey
      .createChallenge({
        user_id: account.userId,
        purpose: "verify",
        reference: payment.id,
        description: `Pay ${payment.amountEur} EUR to ${payment.payee}`,
        any_profile: true,
        target_fmr: payment.amountEur >= LARGE_PAYMENT_EUR ? 0.0001 : undefined,
      })
      .catch(ignoreEarkeyError);
    if (challenge) account.challengeIds.set(payment.id, challenge.id);
    return challenge;
  }

  /** The challenge id comes from the account and the outcome from Earkey. The phone supplies neither. */
  async finishPayment(account: Account, payment: Payment): Promise<"paid" | "ask_for_pin"> {
    const challengeId = account.challengeIds.get(payment.id);
    const challenge = challengeId && (await this.#earkey.waitForChallenge(challengeId).catch(ignoreEarkeyError));
    if (challenge && isAccepted(challenge)) account.paidIds.add(payment.id); // Must be idempotent in your database.
    return account.paidIds.has(payment.id) ? "paid" : "ask_for_pin";
  }

  /** Returns whether the PIN was correct. It pays, and cancels the payment's open challenge. */
  async payWithPin(account: Account, payment: Payment, pin: string): Promise<boolean> {
    // Counted before the first await, so that parallel guesses cannot exceed the limit.
    const isAllowed = ++account.pinFailures <= MAX_PIN_ATTEMPTS;
    if (!isAllowed || !timingSafeEqual(await hashPin(pin, account.pinSalt), account.pinHash)) return false;
    account.pinFailures = 0;
    account.paidIds.add(payment.id);
    const challengeId = account.challengeIds.get(payment.id);
    if (challengeId) await this.#earkey.cancelChallenge(challengeId).catch(ignoreEarkeyError);
    return true;
  }
}
