// States, amounts and times, as the page says them.

import { h } from "./dom.js";

/** @type {Record<string, Tone>} */
const TONES = {
  running: "busy",
  landed: "good",
  unchanged: "good",
  completed: "good",
  verified: "good",
  passed: "good",
  approved: "good",
  observed: "good",
  waiting: "notable",
  paused: "notable",
  timeout: "notable",
  weaker: "notable",
  unverified: "notable",
  unverifiable: "notable",
  reported: "notable",
  inferred: "notable",
  not_verified: "notable",
  escalated: "bad",
  pruned: "bad",
  blocked: "bad",
  failed: "bad",
  blocking: "bad",
};

/**
 * @param {string} state
 * @returns {Tone}
 */
export function toneOf(state) {
  return TONES[state.toLowerCase()] ?? "plain";
}

/**
 * @param {string} state
 * @param {string} [label]
 * @returns {HTMLElement}
 */
export function pill(state, label = state.toLowerCase().replaceAll("_", " ")) {
  return h(`span.pill.${toneOf(state)}`, {}, label);
}

/**
 * A task's state as a shape, for those to whom its colour says nothing.
 * @param {Row} task
 * @returns {HTMLElement}
 */
export function mark(task) {
  const shapes = { pending: "", running: "", waiting: "!", landed: "✓", unchanged: "=", decomposed: "½", pruned: "–", escalated: "×" };
  return h(`span.mark.${task.status}.${toneOf(task.status)}`, { role: "img", "aria-label": task.status }, shapes[task.status]);
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} milliseconds
 * @returns {string}
 */
export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 9950) return `${Number((milliseconds / 1000).toFixed(milliseconds < 1000 ? 2 : 1))}s`;
  if (seconds < 60) return `${seconds}s`;
  const [large, small, units] = seconds < 3600 ? [60, 1, "ms"] : [3600, 60, "hm"];
  const rest = Math.floor((seconds % large) / small);
  return `${Math.floor(seconds / large)}${units[0]}${rest ? ` ${rest}${units[1]}` : ""}`;
}

/**
 * @param {string} timestamp
 * @returns {string}
 */
export function moment(timestamp) {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "medium", hourCycle: "h23" });
}

/**
 * Text with what is between backticks set as code. Nothing else in it means anything.
 * @param {string} text
 * @returns {Child}
 */
export function prose(text) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {string[]} texts
 * @returns {Child}
 */
export function bullets(texts) {
  return texts.length > 0 && h("ul.bullets", {}, texts.map((text) => h("li", {}, prose(text))));
}

/**
 * @param {Diagnostic} diagnostic
 * @returns {string}
 */
export function sentence({ message, hint }) {
  return message.charAt(0).toUpperCase() + message.slice(1) + (hint ? `: ${hint}.` : ".");
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function nothing(text) {
  return h("p.nothing", {}, prose(text));
}

/**
 * A heading with what is under it, or nothing if that is empty.
 * @param {string} title
 * @param {Child} body
 * @returns {Child}
 */
export function headed(title, body) {
  return (Array.isArray(body) ? body.length > 0 : Boolean(body)) && [h("h3", {}, title), body];
}

/**
 * @param {GateReport} report
 * @returns {HTMLElement}
 */
export function gateRow({ gate, status, note, findings = [] }) {
  const lines = findings.map((it) => [[it.file, it.line].filter(Boolean).join(":"), it.message].filter(Boolean).join(": "));
  return fact(pill(status), gate.replaceAll("_", " "), note && h("p.dim", {}, prose(note)), bullets(lines));
}

/**
 * @param {HTMLElement} label
 * @param {...Child} body
 * @returns {HTMLElement}
 */
export function fact(label, ...body) {
  return h("div.fact", {}, h("div", {}, label), h("div", {}, body));
}
