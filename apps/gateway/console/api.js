// Requests to the gateway. Paths are relative, as in "v1/queue", so a proxy may add a prefix.

/** @typedef {Record<string, string | number | null | undefined> | URLSearchParams} Query */
/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {string} [body] JSON text, which makes the request a POST
 * @property {AbortSignal} [signal]
 * @property {string} [key] to sign in with
 * @property {boolean} [once] fail if the session has ended, and do not ask for a key
 */

/** @type {() => Promise<void>} */
let renewSession = () => Promise.reject(new ApiError(401, ""));

/**
 * A request that finds the session ended waits for `renew`, and is then sent again.
 * @param {() => Promise<void>} renew
 */
export function onSessionEnd(renew) {
  renewSession = renew;
}

/** A request that failed. `status` is 0 if the gateway did not answer. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} text the response's body
   */
  constructor(status, text) {
    const error = errorIn(text);
    const fallback = status ? `The server answered with status ${status}.` : "tenon cannot be reached.";
    super(error?.message ?? fallback);
    this.status = status;
    this.code = error?.code ?? "";
    this.text = text;
  }
}

/**
 * @param {string} text
 * @returns {{code?: string, message?: string} | undefined}
 */
function errorIn(text) {
  try {
    return JSON.parse(text).error;
  } catch {
    return undefined; // a proxy's own page
  }
}

/**
 * `path` with the members of `query` that are not empty.
 * @param {string} path
 * @param {Query} [query]
 */
export function withQuery(path, query = {}) {
  const params = new URLSearchParams();
  for (const [name, value] of query instanceof URLSearchParams ? query : Object.entries(query)) {
    if (value != null && value !== "") params.append(name, String(value));
  }
  return params.size ? `${path}?${params}` : path;
}

/**
 * The response's body as text.
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<string>}
 * @throws {ApiError}
 */
export async function request(path, options = {}) {
  const { query, body, signal, key, once } = options;
  // Another site's page cannot send a header of its own choice, so the gateway asks for this one.
  const headers = new Headers({ "X-Tenon-Console": "1" });
  if (body) headers.set("Content-Type", "application/json");
  if (key) headers.set("Authorization", `Bearer ${key}`);
  // The page's own address may hold a password, which fetch() refuses.
  const url = new URL(withQuery(path, query), location.origin + location.pathname);
  let response, text;
  try {
    response = await fetch(url, { method: body == null ? "GET" : "POST", headers, body, signal });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, "");
  }
  if (response.status === 401 && !key && !once) {
    await renewSession();
    return request(path, options);
  }
  if (!response.ok) throw new ApiError(response.status, text);
  return text;
}

/**
 * The response's body as JSON. Long numbers lose digits, so read a model's answer with `request`.
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function get(path, options) {
  return JSON.parse(await request(path, options));
}
