// Requests to the server. Their paths are relative, so each carries the token in the page's own.

const UNREACHABLE = "Notewright has stopped. Run “engine app” again: all that was saved is there.";

/**
 * Throws an error whose message is for the user.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body] a file, or what JSON can hold
 * @param {RequestInit} [options]
 */
export async function request(method, path, body, options) {
  const sent = body === undefined || body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(path, { method, body: sent, ...options }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  throw new Error(response.status === 403 ? await response.text() : (await response.json()).error);
}

/** @type {(method: string, path: string, body?: unknown, options?: RequestInit) => Promise<any>} */
export const ask = async (method, path, body, options) => (await request(method, path, body, options)).json();
