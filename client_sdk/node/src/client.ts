import createClient, { type Client } from "openapi-fetch";

import type { paths } from "./openapi.ts";
import { sendWithRetries, type TransportOptions } from "./transport.ts";
import type { AcceptedChallenge, Challenge, ChallengeRequest, IssuedChallenge, User } from "./types.ts";

const MAX_WAIT_SECONDS = 30;

export interface ClientOptions extends TransportOptions {
  /** The service's base URL, such as https://earkey.example.com. */
  url: string;
  apiKey: string;
}

/** Whether `challenge` ended in an accepted verification. A `completed` challenge may be a reject or an enrollment. */
export function isAccepted(challenge: Challenge): challenge is AcceptedChallenge {
  const { status, result } = challenge;
  return status === "completed" && result != null && "decision" in result && result.decision === "accept";
}

export class EarkeyClient {
  /** Every route, typed by its OpenAPI path. Like the methods below, it throws on an error response. */
  readonly api: Client<paths>;

  constructor({ url, apiKey, ...transportOptions }: ClientOptions) {
    if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) throw new TypeError("url must be an http or https URL.");
    // Checked here because the error for an invalid header value would contain the key.
    if (!/^[!-~]+$/.test(apiKey?.trim() ?? "")) throw new TypeError("apiKey must be a non-empty ASCII string.");
    this.api = createClient<paths>({
      baseUrl: url,
      headers: { Authorization: `Bearer ${apiKey.trim()}` },
      fetch: (request) => sendWithRetries(request, transportOptions),
    });
    this.api.use({ onRequest: ({ params }) => Object.entries(params.path ?? {}).forEach(validateIdentifier) });
  }

  createChallenge(body: ChallengeRequest): Promise<IssuedChallenge> {
    return getData(this.api.POST("/challenges", { body }));
  }

  /** With `wait` (0 to 30 seconds), returns as soon as the challenge is no longer pending, or after that long. */
  getChallenge(id: string, { wait, signal }: { wait?: number; signal?: AbortSignal } = {}): Promise<Challenge> {
    const params = { path: { challenge_id: id }, query: { wait } };
    return getData(this.api.GET("/challenges/{challenge_id}", { params, signal }));
  }

  /** Long-polls until the challenge is completed, expired or cancelled. */
  async waitForChallenge(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<Challenge> {
    while (true) {
      const challenge = await this.getChallenge(id, { wait: MAX_WAIT_SECONDS, signal });
      if (challenge.status !== "pending") return challenge;
    }
  }

  /** Throws `challenge_completed` if the challenge already has a result. */
  async cancelChallenge(id: string): Promise<void> {
    await this.api.DELETE("/challenges/{challenge_id}", { params: { path: { challenge_id: id } } });
  }

  getUser(userId: string): Promise<User> {
    return getData(this.api.GET("/users/{user_id}", { params: { path: { user_id: userId } } }));
  }

  unlockUser(userId: string): Promise<User> {
    return getData(this.api.POST("/users/{user_id}/unlock", { params: { path: { user_id: userId } } }));
  }

  async deleteUser(userId: string): Promise<void> {
    await this.api.DELETE("/users/{user_id}", { params: { path: { user_id: userId } } });
  }

  /** Throws `last_profile` instead of erasing the user with their only profile. */
  async deleteProfile(userId: string, profile: string): Promise<void> {
    validateIdentifier(["profile", profile]); // Without `profile`, this route erases the whole user.
    const params = { path: { user_id: userId }, query: { profile, keep_user: true } };
    await this.api.DELETE("/users/{user_id}", { params });
  }

  async deleteSample(userId: string, sampleId: string): Promise<void> {
    const params = { path: { user_id: userId, sample_id: sampleId } };
    await this.api.DELETE("/users/{user_id}/samples/{sample_id}", { params });
  }
}

/** `data` is always set, because the transport throws on an error response. */
async function getData<Data>(pending: Promise<{ data?: Data }>): Promise<Data> {
  return (await pending).data as Data;
}

/** URL normalization would turn these values into a request for another route. */
function validateIdentifier([name, value]: [string, unknown]): void {
  if (typeof value !== "string" || ["", ".", ".."].includes(value)) {
    throw new TypeError(`${name} must be a string other than "", "." and "..".`);
  }
}
