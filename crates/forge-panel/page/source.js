// Where what is shown comes from: the server, or the file itself.

import { region } from "./dom.js";
import { sentence } from "./words.js";

/** @type {Filed | null} */
const FILED = JSON.parse(region("data").textContent);
const AUTHORITY = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
const RETRY_MS = 3000;

export const IS_SERVED = FILED === null;

/**
 * @param {Place} place
 * @returns {Promise<Overview>}
 */
export async function loadOverview({ phase }) {
  return FILED?.overview ?? get("overview", { phase });
}

/**
 * @param {Place} place
 * @returns {Promise<Dossier | undefined>}
 */
export async function loadDossier({ phase, task, attempt }) {
  return FILED ? FILED.dossiers[task]?.at(Number(attempt) - 1) : get("task", { phase, task, attempt });
}

/**
 * @param {Place} place
 * @returns {Promise<CodeMap>}
 */
export async function loadMap({ phase, task }) {
  if (!FILED) return get("map", { phase, task });
  if ("error" in FILED.map) throw new Error(sentence(FILED.map.error));
  return { outline: FILED.map, reach: FILED.reaches[task] ?? null };
}

/**
 * @template T
 * @param {"preview" | "confirm"} route
 * @param {object} body
 * @returns {Promise<T>}
 */
export function post(route, body) {
  return ask(route, { method: "POST", body: JSON.stringify(body) });
}

/**
 * Calls `changed` whenever there may be something new. Without a stream, it calls now and then.
 * @param {() => void} changed
 * @returns {Promise<never>}
 */
export async function follow(changed) {
  for (;;) {
    try {
      const response = await fetch("/api/events", { headers: AUTHORITY });
      const reader = response.body?.getReader();
      while (reader && !(await reader.read()).done) changed();
    } catch {
      // Asking for the overview says what is wrong.
    }
    changed();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @template T
 * @param {string} route
 * @param {Record<string, string>} query
 * @returns {Promise<T>}
 */
function get(route, query) {
  const pairs = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  return ask(`${route}?${pairs.join("&")}`, {});
}

/**
 * @template T
 * @param {string} route
 * @param {RequestInit} request
 * @returns {Promise<T>}
 */
async function ask(route, request) {
  const response = await fetch(`/api/${route}`, { ...request, headers: AUTHORITY }).catch(() => {
    throw new Error("`forge ui` does not answer, so this may be out of date. Start it again, and open its new address.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(sentence(answer.error));
  return answer;
}
