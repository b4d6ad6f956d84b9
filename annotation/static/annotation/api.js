// Calls to the service, with the session's cookie and its CSRF token.

const TIMEOUT_MS = 20_000;
// Browsers refuse to keep larger requests alive past their page.
const KEEPALIVE_CHARACTERS = 10_000;

export class Failure extends Error {
  constructor(message, status = 0, code = "") {
    super(message);
    this.code = code;
    this.needsSignIn = status === 401 || status === 403;
  }
}

// Read for each call, since signing in again in another tab changes it.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

export async function post(path, payload) {
  const body = JSON.stringify(payload);
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body,
    keepalive: body.length < KEEPALIVE_CHARACTERS,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Failure("The service did not answer.");
  });
  // A proxy's own page is no receipt, whatever its status.
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Failure(answer?.detail ?? `The service answered ${response.status}.`, response.status, answer?.code);
}

export const submit = (outcomes) => post("/tt/api/v1/outcomes", { outcomes });

export const skip = (skips) => post("/tt/api/v1/evals/annotation-queue/skip", { skips });

// With no ids, every item that this person has skipped.
export const unskip = (reqIds) => post("/label/unskip", { req_ids: reqIds });

export async function release(reqIds) {
  if (reqIds.length) await post("/tt/api/v1/evals/annotation-queue/release", { req_ids: reqIds });
}

export const retryDelay = (failures) => Math.min(500 * 2 ** failures, 15_000);
