// One task: its plan, its attempts, their logs and diffs, and its evidence.

import { diffView } from "./diff.js";
import { going, h, tabs } from "./dom.js";
import { digest, withoutEscapes } from "./log.js";
import { IS_SERVED } from "./source.js";
import { needActions, wishing } from "./summary.js";
import { timeLegend } from "./timeline.js";
import { bullets, count, fact, gateRow, headed, nothing, pill, prose, toneOf } from "./words.js";

/**
 * @param {Row} task
 * @param {Dossier | string} dossier Or why there is none.
 * @param {Overview} run
 * @param {Place} place
 * @returns {Child}
 */
export function taskView(task, dossier, run, place) {
  const usual = { pending: "plan", running: "log", waiting: "diff", landed: "evidence", unchanged: "evidence" };
  const part = place.part || (Object.entries(usual).find(([status]) => status === task.status)?.[1] ?? "attempts");
  const needs = run.needs.filter((need) => need.task === task.id);
  const isOpen = ["pending", "running"].includes(task.status);
  /** @type {(ids: string[]) => Child} */
  const links = (ids) => ids.map((id, index) => [index ? ", " : " ", h("button.link.id", going({ task: id }), id)]);
  return [
    h("header", {},
      h("div.toolbar", {},
        h("span", {}, h("span.id", {}, task.id), " ", pill(task.status), " ", task.strength && toneOf(task.status) === "good" && pill(task.strength)),
        h("button.button", { ...going({ task: "" }), "aria-label": "Close the task" }, "×")),
      h("h2", {}, task.name),
      task.detail !== task.strength && h("p.dim", {}, prose(task.detail)),
      h("p.dim", {}, task.dependencies.length > 0 && ["Needs", links(task.dependencies), ". "], task.halves.length > 0 && ["Split into", links(task.halves)]),
      timeLegend([task], run),
      h("div.actions", {}, needs.map(needActions), IS_SERVED && isOpen && h("button.button", wishing({ action: "steer", task: task.id }), "Steer this task"))),
    tabs("part", ["Plan", "Attempts", "Log", "Diff", "Evidence"], part),
    h("div.panel", { role: "tabpanel", tabindex: 0, "aria-label": part, "data-key": `${task.id} ${part}` },
      typeof dossier === "string" ? nothing(dossier) : taskPart(part, dossier, place)),
  ];
}

/**
 * @param {string} part
 * @param {Dossier} dossier
 * @param {Place} place
 * @returns {Child}
 */
function taskPart(part, dossier, place) {
  const { logs } = dossier;
  if (part === "plan") return planPart(dossier);
  if (part === "evidence") return evidencePart(dossier);
  if (!logs) return nothing("No attempt is on record.");
  if (part === "attempts") return attemptsPart(dossier);
  const options = dossier.attempts.map((_, index) => h("option", { value: index + 1, selected: index + 1 === logs.attempt }, `Attempt ${index + 1}`));
  const attempt = options.length > 1 && h("select", { "aria-label": "Attempt", "data-sets": "attempt" }, options);
  const gone = "Its logs are not here: they were pruned, or it ran in another clone.";
  if (part === "diff") return [attempt, logs.diff ? diffView(logs.diff) : nothing(logs.kept ? "This attempt has no diff." : gone)];
  /** @type {(label: string, text: string) => HTMLElement} */
  const log = (label, text) => h("pre.log", { tabindex: 0, role: "group", "aria-label": label, "data-key": label + logs.attempt, "data-follows": label !== "Prompt" }, text);
  const digested = digest(logs.output);
  const raw = { ...going({ raw: place.raw ? "" : "1" }), "aria-pressed": String(Boolean(place.raw)) };
  return [
    h("div.toolbar", {}, attempt, digested !== logs.output && h("button.button", raw, "As written")),
    logs.kept ? headed("Agent", log("Agent", (place.raw ? logs.output : digested) || "It has written nothing.")) : nothing(gone),
    headed("Checks", logs.verify && log("Checks", withoutEscapes(logs.verify))),
    logs.prompt && h("details", {}, h("summary", {}, "Prompt"), log("Prompt", logs.prompt)),
  ];
}

/**
 * @param {Dossier} dossier
 * @returns {Child}
 */
function planPart({ plan }) {
  if (!plan) return nothing("Its plan is no longer in the checkout, or cannot be read.");
  return [
    h("p.dim", {}, h("code", {}, plan.file), " ", plan.edited && pill("waiting", "edited since it ran")),
    headed("Objective", plan.objective && h("p.text", {}, prose(plan.objective))),
    headed("Action", plan.actions.map((action) => h("p.text", {}, prose(action)))),
    headed("Files", plan.files.map((file) => h("p", {}, h("code", {}, file)))),
    headed("Done when", plan.criteria.map((it) => fact(h("span.id", {}, it.id), it.command ? h("code", {}, it.command) : prose(it.text)))),
  ];
}

/**
 * @param {Dossier} dossier
 * @returns {Child}
 */
function attemptsPart({ attempts, decisions, spent }) {
  const cards = attempts.map((attempt, index) => h("section.attempt", {},
    h("div.toolbar", {},
      h("strong", {}, `Attempt ${index + 1} `, attempt.rework !== null && pill("rework"), " ", attempt.failure && pill("failed"), " ", attempt.abandoned && pill("cut off")),
      h("span", {}, ["Log", "Diff"].map((it) => [" ", h("button.link", going({ part: it.toLowerCase(), attempt: String(index + 1) }), it)]))),
    attempt.words && h("p.text", {}, attempt.words),
    attempt.failure && h("pre.log", { tabindex: 0 }, withoutEscapes(attempt.failure)),
    [attempt.abandoned, attempt.repair, attempt.usage].map((text) => text && h("p.dim", {}, prose(text)))));
  return [cards, headed("Decisions", bullets(decisions)), headed("In all", spent && h("p.dim", {}, spent))];
}

/**
 * @param {Dossier} dossier
 * @returns {Child}
 */
function evidencePart({ evidence, findings }) {
  const review = headed("Review", findings.map((it) => fact(pill(it.severity), prose(it.issue),
    h("p.dim", {}, [it.id, [it.file, it.line].filter(Boolean).join(":"), it.fate, it.reason].filter(Boolean).join(" · ")))));
  if (!evidence) return [nothing("No change of this task has passed its checks."), review];
  const { checks, not_checked = [], gates = [], reach, receipt } = evidence;
  const extent = reach?.known;
  return [
    headed("Checks that Forge ran", checks.length === 0 ? h("p.notable.toned", {}, "None.") : checks.map((check) => fact(
      check.known_failures ? pill("weaker", "no new failure") : pill("passed"),
      h("code", {}, check.command), check.origin === "project" && h("span.dim", {}, " the project check")))),
    headed("Not checked", bullets(not_checked)),
    headed("Criteria", receipt?.criteria.filter((it) => !checks.some((check) => check.command === it.text)).map((it) => fact(pill(it.status), prose(it.text), h("p.dim", {}, prose(it.evidence))))),
    headed("Gates", gates.map(gateRow)),
    review,
    headed("Reach", reach && h("p", {}, extent
      ? [`It changes ${count(extent.symbols, "symbol")}, and reaches ${count(extent.files, "other file")} and ${count(extent.tests, "test file")}. `,
        h("button.link", going({ view: "code" }), "See the code")]
      : reach.unknown)),
  ];
}
