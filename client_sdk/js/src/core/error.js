/** @import { Problem } from "../../core.js" */

export class EarkeyError extends Error {
  name = "EarkeyError";

  /** @param {Problem} problem @param {{ cause?: unknown }} [options] */
  constructor(problem, options) {
    super(problem.detail, options);
    this.code = problem.code;
    this.status = problem.status;
    this.part = problem.part;
    this.retryAfter = problem.retry_after;
    this.requestId = problem.request_id;
    this.problem = problem;
  }
}

/** @param {string} code @param {string} detail @param {unknown} [cause] */
export const createClientError = (code, detail, cause) => new EarkeyError({ code, detail }, { cause });

/** @param {unknown} error */
export const toEarkeyError = (error) =>
  error instanceof EarkeyError ? error : createClientError("client_error", String(error), error);
