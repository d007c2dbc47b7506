// The admin API, and the token that opens it. The token lives in this tab alone.

const { apiRoot, tokenHeader, tokenType } = document.documentElement.dataset;
const TOKEN_KEY = `output-quality token ${location.pathname}`;
const MOST_TRIES = 4;
const STALL_MS = 60_000;

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value) => sessionStorage.setItem(TOKEN_KEY, value),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

export class ApiError extends Error {
  /** The status is 0 where no whole answer came. */
  constructor(status, message, code = null) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** Fired on `window`, with the API's reason, when the token no longer opens it. */
export const TOKEN_REFUSED = "token-refused";

/** An array becomes a repeated parameter. */
export function queryString(values) {
  const given = Object.entries(values)
    .flatMap(([key, value]) => [value].flat().map((one) => [key, one]))
    .filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function request(method, path, query = {}, { body, signal, tries = 1 } = {}) {
  // With no token of ours, a sign-in proxy may add one.
  const headers = token.get() ? { [tokenHeader]: `${tokenType} ${token.get()}`.trim() } : {};
  if (body) headers["Content-Type"] = "application/json";
  const options = { method, headers, body: JSON.stringify(body), signal };
  const response = await fetch(apiRoot + path + queryString(query), options).catch(() => {
    throw new ApiError(0, "the server did not answer");
  });
  if (response.ok) return response;
  // A proxy's error page is not our JSON.
  const refusal = await response.json().catch(() => null);
  if (refusal?.error === "busy" && tries < MOST_TRIES) {
    await pause(1000 * Number(response.headers.get("Retry-After")));
    return request(method, path, query, { body, signal, tries: tries + 1 });
  }
  const message = refusal?.message ?? `the server answered with status ${response.status}`;
  if (response.status === 401) dispatchEvent(new CustomEvent(TOKEN_REFUSED, { detail: message }));
  throw new ApiError(response.status, message, refusal?.error);
}

export async function send(method, path, query, body) {
  const response = await request(method, path, query, { body });
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw new ApiError(0, "the server's answer broke off");
  });
}

const awaited = new Map();

/** Parts of a page that ask the same at the same time share one answer. */
export function get(path, query = {}) {
  const key = path + queryString(query);
  if (!awaited.has(key)) awaited.set(key, send("GET", path, query).finally(() => awaited.delete(key)));
  return awaited.get(key);
}

/** A plain link could carry the token only in its URL, so the file comes through fetch. */
export async function download(path, query, filename) {
  const file = await wholeFile(path, query);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return file;
}

/** Gives up on a server that falls silent, however long the whole file takes. */
async function wholeFile(path, query) {
  const stall = new AbortController();
  let timer = null;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stall.abort(), STALL_MS);
  };
  wait();
  try {
    const reader = (await request("GET", path, query, { signal: stall.signal })).body.getReader();
    const chunks = [];
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      chunks.push(part.value);
      wait();
    }
    return new Blob(chunks);
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, "the server stopped before the end of the file");
  } finally {
    clearTimeout(timer);
  }
}
