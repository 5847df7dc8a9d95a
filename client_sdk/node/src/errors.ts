import type { Problem } from "./types.ts";

/** The base class of this package's errors. A rejected verification is a result, not an error. */
export class EarkeyError extends Error {
  override name = "EarkeyError";
}

/** No valid response was received. The request may or may not have taken effect. */
export class TransportError extends EarkeyError {
  override name = "TransportError";
}

/** An error response. Branch on `code`. */
export class ApiError extends EarkeyError {
  override name = "ApiError";
  readonly status: number;
  readonly code: string;
  /** The problem document. A proxy's error response has only `code` and `detail`. */
  readonly problem: Partial<Problem>;

  constructor(status: number, problem: Pick<Problem, "code" | "detail">) {
    super(`${problem.detail} (${problem.code})`);
    this.status = status;
    this.code = problem.code;
    this.problem = problem;
  }
}

export function parseError(response: Response, body: Buffer): ApiError {
  const { status, headers } = response;
  if (headers.get("Content-Type") === "application/problem+json") {
    return new ApiError(status, JSON.parse(body.toString()));
  }
  const detail = `HTTP ${status} without an Earkey problem document. Check the URL and the proxy.`;
  return new ApiError(status, { code: `http_${status}`, detail });
}
