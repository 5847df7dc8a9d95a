/** Compiled, never run. tsc fails if a line marked @ts-expect-error compiles. */
import { type Challenge, type EarkeyClient, isAccepted } from "earkey-node";

export async function useTypes(earkey: EarkeyClient, challenge: Challenge): Promise<unknown[]> {
  await earkey.createChallenge({ user_id: "u1", purpose: "verify", ttl_seconds: 60 });
  // @ts-expect-error: misspelled request field
  await earkey.createChallenge({ user_id: "u1", purpose: "verify", ttl_second: 60 });
  // @ts-expect-error: unknown enum value
  await earkey.createChallenge({ user_id: "u1", purpose: "login" });
  // @ts-expect-error: unknown route
  await earkey.api.GET("/user");
  // @ts-expect-error: an enrollment's result has no decision
  challenge.result?.decision;
  const page = (await earkey.api.GET("/users")).data;
  // @ts-expect-error: misspelled field of a list item
  page?.items[0]?.userId;
  if (!isAccepted(challenge)) return [];
  // @ts-expect-error: misspelled field of a challenge's result
  challenge.result.scores.fuzed;
  return [challenge.result.scores.fused satisfies number, page?.items[0]?.user_id satisfies string | undefined];
}
