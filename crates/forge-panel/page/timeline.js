// What each task was doing, and when.

import { choosing, h } from "./dom.js";
import { duration, mark, nothing } from "./words.js";

/** @type {Record<Occupation, string>} */
const OCCUPATIONS = { agent: "agent", verify: "verify", review: "review", queue: "waiting its turn", person: "waiting for you" };
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200];
const MOST_TICKS = 5;

/**
 * @param {Overview} run
 * @param {Place} place
 * @returns {Child}
 */
export function timelineView(run, place) {
  const tasks = run.tasks.filter((task) => task.spans.length > 0);
  if (tasks.length === 0) return nothing("No task has started yet.");
  tasks.sort((a, b) => (a.spans[0]?.start ?? 0) - (b.spans[0]?.start ?? 0));
  const length = Math.max(1, run.length);
  const tick = 1000 * (TICK_SECONDS.find((it) => it * 1000 * MOST_TICKS >= length) ?? Math.ceil(length / MOST_TICKS / 864e5) * 86400);
  /** @type {(time: number) => string} */
  const share = (time) => `${(100 * time) / length}%`;
  const ticks = Array.from({ length: Math.ceil((0.92 * length) / tick) }, (_, index) => index * tick);
  const critical = tasks.filter((task) => run.critical_path.includes(task.id));
  const rows = tasks.map((task) => {
    const spans = task.spans.map((span) => {
      const time = (span.end ?? run.length) - span.start;
      const title = `Attempt ${span.attempt}, ${OCCUPATIONS[span.kind]}: ${duration(time)}${span.failed ? ", failed" : ""}`;
      return h(`span.span.${span.kind}`, { style: `left: ${share(span.start)}; width: ${share(time)}`, title, "data-failed": span.failed });
    });
    const isCritical = critical.includes(task);
    const times = timeSpent([task], run).map(([kind, time]) => `${OCCUPATIONS[kind]} ${duration(time)}`);
    const label = [`${task.id} ${task.name}`, task.status, ...times, ...(isCritical ? ["on the critical path"] : [])].join(", ");
    return h(isCritical ? "button.lane.critical" : "button.lane", { ...choosing(task, place, tasks), "aria-label": label },
      h("span.head", {}, mark(task), h("span.id", {}, task.id), h("span.name", {}, task.name)),
      h("span.track", {}, spans, run.resumed.map((time) => h("span.resumed", { style: `left: ${share(time)}`, title: "Resumed" }))));
  });
  return [
    h("div.totals", {},
      h("span.dim", {}, "All tasks"), timeLegend(tasks, run),
      h("span.stroke.critical", {}, "Critical path"), timeLegend(critical, run)),
    h("div.timeline", { "data-arrows": true, style: `--tick: ${share(tick)}` },
      h("div.lane.axis", { "aria-hidden": "true" }, h("span"), h("span.track", {}, ticks.map((time) => h("span", { style: `left: ${share(time)}` }, duration(time))))),
      rows),
    h("p.legend", {}, h("span.key.bad", {}, "failed"), run.resumed.length > 0 && "A dashed line is where a run resumed. The time between runs is left out."),
  ];
}

/**
 * @param {Row[]} tasks
 * @param {Overview} run
 * @returns {HTMLElement}
 */
export function timeLegend(tasks, run) {
  return h("p.legend", {}, timeSpent(tasks, run).filter(([kind, time]) => kind !== "queue" || time >= 50).map(([kind, time]) => h(`span.key.${kind}`, {}, `${OCCUPATIONS[kind]} ${duration(time)}`)));
}

/**
 * @param {Row[]} tasks
 * @param {Overview} run
 * @returns {[Occupation, number][]}
 */
function timeSpent(tasks, run) {
  const byKind = [...Map.groupBy(tasks.flatMap((task) => task.spans), (span) => span.kind)];
  const order = Object.keys(OCCUPATIONS);
  byKind.sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return byKind.map(([kind, spans]) => [kind, spans.reduce((sum, span) => sum + (span.end ?? run.length) - span.start, 0)]);
}
