// Keeps the page in step with the run, and with where the reader is.

import { codeView } from "./code.js";
import { propose } from "./consent.js";
import { dagView, drawDependencies } from "./dag.js";
import { h, neighbour, region, show, tabs } from "./dom.js";
import { IS_SERVED, follow, loadDossier, loadMap, loadOverview, messageOf } from "./source.js";
import { activityView, banner, figuresView, needsView } from "./summary.js";
import { taskView } from "./task.js";
import { timelineView } from "./timeline.js";
import { nothing, prose } from "./words.js";

/** The clock and an agent's log move on without any event. */
const LIVE_MS = 1000;
const DARK = matchMedia("(prefers-color-scheme: dark)");

/**
 * What is on the screen. A text stands for what is missing, and says why.
 * @type {{run?: Overview, dossier: Dossier | string, map: CodeMap | string, mapped: string}}
 */
const shown = { dossier: "Loading…", map: "Reading the code…", mapped: "" };
let isLoading = false;
let isStale = false;

/** @returns {Place} */
function here() {
  const place = { phase: "", view: "", task: "", part: "", attempt: "", raw: "", group: "" };
  return { ...place, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/**
 * @param {Partial<Place>} change
 * @returns {void}
 */
function goTo(change) {
  const before = here();
  const reset = "phase" in change ? { task: "", attempt: "", group: "" } : "task" in change ? { attempt: "", part: change.task ? before.part : "" } : {};
  const pairs = Object.entries({ ...before, ...reset, ...change }).filter(([, value]) => value);
  history.pushState(null, "", `#${new URLSearchParams(pairs)}`);
  render();
  void refresh();
  if (change.task && (getComputedStyle(region("task")).position === "fixed" || "part" in change)) region("task").focus();
  if (change.task === "") /** @type {HTMLElement | null} */ (document.querySelector(`[data-task="${CSS.escape(before.task)}"]`))?.focus();
}

/**
 * One request at a time, however often it is called.
 * @returns {Promise<void>}
 */
async function refresh() {
  isStale = true;
  if (isLoading) return;
  isLoading = true;
  while (isStale) {
    isStale = false;
    try {
      await load(here());
      show(region("trouble"));
    } catch (error) {
      show(region("trouble"), h("p.card", {}, prose(messageOf(error))));
    }
  }
  isLoading = false;
}

/**
 * @param {Place} wanted
 * @returns {Promise<void>}
 */
async function load(wanted) {
  const run = await loadOverview(wanted);
  const task = run.tasks.find((it) => it.id === wanted.task);
  const place = { ...wanted, phase: run.phase, task: task?.id ?? "" };
  shown.dossier = (task && (await loadDossier(place).catch(messageOf))) ?? "Loading…";
  shown.run = run;
  render();
  // A map may take seconds to make, and is the same until something lands.
  const mapped = JSON.stringify([run.phase, task?.id, task?.status, run.tasks.map((it) => it.commit)]);
  if (place.view === "code" && mapped !== shown.mapped) {
    shown.map = await loadMap(place).catch(messageOf);
    shown.mapped = typeof shown.map === "string" ? "" : mapped;
    render();
  }
}

/** @returns {void} */
function render() {
  const [{ run, dossier, map }, place] = [shown, here()];
  if (!run) return;
  const task = run.tasks.find((it) => it.id === place.task);
  const logs = () => [...document.querySelectorAll("[data-follows]")];
  const scrolledBack = logs().filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 8);
  const views = new Map([
    ["tasks", () => dagView(run, place)],
    ["timeline", () => timelineView(run, place)],
    ["code", () => (typeof map === "string" ? nothing(map) : codeView(map, run, place))],
    ["activity", () => activityView(run)],
  ]);
  const view = views.has(place.view) ? place.view : "tasks";
  document.title = `${run.needs.length ? `(${run.needs.length}) ` : ""}${run.repository}, phase ${run.phase}: ${run.standing} · Forge`;
  const focused = document.activeElement;
  show(region("top"), banner(run));
  show(region("needs"), needsView(run));
  show(region("figures"), figuresView(run));
  show(region("view"),
    tabs("view", ["Tasks", "Timeline", "Code", "Activity"], view),
    h("div.panel", { role: "tabpanel", "aria-label": view, "data-key": view }, views.get(view)?.()));
  show(region("task"), task && taskView(task, typeof dossier === "string" || dossier.id === task.id ? dossier : "Loading…", run, place));
  if (!focused?.isConnected) /** @type {HTMLElement | null} */ (document.querySelector('#needs .link, #view [tabindex="0"]'))?.focus({ preventScroll: true });
  drawDependencies(run, place);
  for (const log of logs()) if (!scrolledBack.includes(log)) log.scrollTop = log.scrollHeight;
}

document.addEventListener("click", ({ target }) => {
  const { go, wish, themeSwitch } = (target instanceof Element && target.closest("button")?.dataset) || {};
  if (go) goTo(JSON.parse(go));
  if (wish && shown.run) propose(JSON.parse(wish), shown.run);
  if (themeSwitch !== undefined) {
    const { style } = document.documentElement;
    style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : DARK.matches) ? "light" : "dark";
    render();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.dataset.sets) goTo({ [target.dataset.sets]: target.value });
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof Element) || target.closest("dialog") || event.altKey || event.metaKey || event.ctrlKey) return;
  if (key === "Escape" && here().task) goTo({ task: "" });
  const next = neighbour(target, key);
  if (!next) return;
  event.preventDefault();
  next.focus();
  if (next.role === "tab") next.click();
});

addEventListener("popstate", refresh);
addEventListener("resize", render);
DARK.addEventListener("change", render);
void refresh().then(() => document.querySelector('#view [aria-pressed="true"]')?.scrollIntoView({ block: "nearest" }));
if (IS_SERVED) {
  void follow(refresh);
  region("consent").addEventListener("close", refresh);
  setInterval(() => shown.run?.status === "running" && !document.hidden && refresh(), LIVE_MS);
}
