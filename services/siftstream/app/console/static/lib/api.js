const PATIENCE_MS = 20_000;
const remembered = new Map();

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** Beside the page, for a proxy that adds a path; without a password, which fetch would refuse. */
export function address(path, query = {}) {
  return new URL(`v1/${path}${queryString(query)}`, location.origin + location.pathname).href;
}

/** Without a prototype, an object in a user's record cannot pass for an element's properties. */
function bare(_, value) {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject ? Object.setPrototypeOf(value, null) : value;
}

async function request(path, query, options) {
  const response = await fetch(address(path, query), options).catch(() => {
    throw new Refusal(0, "the worker does not answer");
  });
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  const content =
    isJson && response.status !== 204 ? JSON.parse(await response.text(), bare) : null;
  if (!response.ok) throw new Refusal(response.status, reason(response.status, content?.detail));
  return content;
}

function reason(status, detail) {
  if (status === 401) return "the worker no longer accepts your token";
  return detail?.replaceAll("`", "") ?? `the worker failed with HTTP ${status}`;
}

export function get(path, query) {
  return request(path, query, { signal: AbortSignal.timeout(PATIENCE_MS) });
}

const sending = (method) => (path, body, query) => {
  const headers = { "Content-Type": "application/json" };
  return request(path, query, { method, headers, body: JSON.stringify(body) });
};
export const post = sending("POST");
export const put = sending("PUT");

export function remove(path, query) {
  return request(path, query, { method: "DELETE" });
}

/** A browser forgets a login only when the same realm accepts another, as this route does. */
export function logOut() {
  const request = new XMLHttpRequest();
  request.open("GET", address("../logout"), true, "nobody", "logout");
  request.onloadend = () => location.replace(location.origin + location.pathname);
  request.send();
}

/** For a large or costly answer: asked for again only when the query or `version` changes. */
export async function getVersion(version, path, query) {
  const wanted = JSON.stringify([version, query]);
  if (remembered.get(path)?.wanted !== wanted) {
    remembered.set(path, { wanted, content: await get(path, query) });
  }
  return remembered.get(path).content;
}

/** `get(...).catch(absent)` gives null for a thing that does not exist. */
export function absent(error) {
  if (error.status !== 404) throw error;
  return null;
}
