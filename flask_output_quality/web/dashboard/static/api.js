// The admin API, and the token that opens it. The token lives in this tab alone.

const { apiRoot, tokenHeader, tokenType } = document.documentElement.dataset;
const TOKEN_KEY = `output-quality token ${location.pathname}`;

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value) => sessionStorage.setItem(TOKEN_KEY, value),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

export class ApiError extends Error {
  /** The status is 0 where no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Fired on `window`, with the API's reason, when the token no longer opens it. */
export const TOKEN_REFUSED = "token-refused";

export function queryString(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

async function request(method, path, query = {}, body = undefined) {
  const headers = { [tokenHeader]: `${tokenType} ${token.get()}`.trim() };
  if (body) headers["Content-Type"] = "application/json";
  const options = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(apiRoot + path + queryString(query), options).catch(() => {
    throw new ApiError(0, "the server did not answer");
  });
  if (response.ok) return response;
  // A proxy's error page is not our JSON.
  const refusal = await response.json().catch(() => null);
  const message = refusal?.message ?? `the server answered with status ${response.status}`;
  if (response.status === 401) dispatchEvent(new CustomEvent(TOKEN_REFUSED, { detail: message }));
  throw new ApiError(response.status, message);
}

export const send = async (...details) => (await request(...details)).json();

export const get = (path, query) => send("GET", path, query);

/** A plain link could carry the token only in its URL, so the file comes through fetch. */
export async function download(path, query, filename) {
  const file = await (await request("GET", path, query)).blob();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return file;
}
