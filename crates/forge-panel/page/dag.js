// The tasks, wave under wave, with a line from each to those that need it.

import { choosing, h } from "./dom.js";
import { mark, nothing, toneOf } from "./words.js";

/** With more tasks than this, each shows its id alone, and rings take the place of lines. */
const MOST_CARDS = 40;

/**
 * @param {Overview} run
 * @param {Place} place
 * @returns {Child}
 */
export function dagView(run, place) {
  if (run.tasks.length === 0) return nothing("This phase has no plans.");
  const isDense = run.tasks.length > MOST_CARDS;
  const chosen = run.tasks.find((task) => task.id === place.task);
  /** @type {(task: Row) => string | false} */
  const ring = ({ id, dependencies }) =>
    chosen?.dependencies.includes(id) || dependencies.includes(place.task) ? "related" : run.critical_path.includes(id) && "critical";
  const waves = wavesOf(run.tasks).map(([wave, tasks]) => h("div.wave", { role: "group", "aria-label": wave },
    h("span.dim", {}, wave),
    h("div", {}, tasks.map((task) => {
      const doubt = task.strength && task.strength !== "verified" && toneOf(task.status) === "good" ? task.strength : "";
      const title = `${task.id} ${task.name}: ${[task.status, doubt, task.detail].filter(Boolean).join(", ")}`;
      return h(`button.node.${toneOf(task.status)}`, { ...choosing(task, place, run.tasks), title, "aria-label": title, "data-doubt": Boolean(doubt), "data-ring": ring(task) },
        h("span.head", {}, mark(task), h("span.id", {}, task.id), !isDense && h("span.state", {}, doubt || task.status)),
        !isDense && h("span.name", {}, task.name));
    }))));
  return [
    h(isDense ? "div.dag.dense" : "div.dag", { "data-arrows": true, "data-key": "dag" }, !isDense && h("canvas", { "aria-hidden": "true" }), waves),
    h("p.legend", {},
      !isDense && h("span.stroke.plain", {}, "dependency"),
      h("span.stroke.critical", {}, "critical path"),
      h("span.stroke.busy", {}, "what the selected task needs, and what needs it")),
  ];
}

/**
 * Each task is put under its dependencies, as far as may be, so that few lines cross.
 * @param {Row[]} tasks
 * @returns {[string, Row[]][]}
 */
function wavesOf(tasks) {
  /** @type {(task: Row) => number} */
  const waveOf = (task) => task.wave ?? tasks.find((it) => it.halves.includes(task.id) || task.halves.includes(it.id))?.wave ?? Infinity;
  /** @type {Map<string, number>} */
  const across = new Map();
  /** @type {(task: Row) => number} */
  const pull = ({ dependencies }) => dependencies.reduce((sum, id) => sum + (across.get(id) ?? 0), 0) / (dependencies.length || 1);
  return [...Map.groupBy(tasks, waveOf)].sort(([a], [b]) => a - b).map(([wave, row]) => {
    if (tasks.length <= MOST_CARDS) row.sort((a, b) => pull(a) - pull(b));
    row.forEach((task, index) => across.set(task.id, index - (row.length - 1) / 2));
    return [wave === Infinity ? "No wave" : `Wave ${wave}`, row];
  });
}

/**
 * Draws between the tasks wherever the browser has put them.
 * @param {Overview} run
 * @param {Place} place
 * @returns {void}
 */
export function drawDependencies(run, place) {
  const canvas = document.querySelector("canvas");
  const pen = canvas?.getContext("2d");
  if (!canvas || !pen) return;
  const frame = canvas.getBoundingClientRect();
  // A browser draws nothing at all on a canvas that is too tall.
  const scale = Math.min(devicePixelRatio, 16000 / frame.height);
  [canvas.width, canvas.height] = [frame.width * scale, frame.height * scale];
  pen.scale(scale, scale);
  pen.translate(-frame.left, -frame.top);
  const boxes = new Map([...document.querySelectorAll(".node")].map((it) => [it.getAttribute("data-task"), it.getBoundingClientRect()]));
  const edges = run.tasks.flatMap((task) => [
    ...task.dependencies.map((from) => ({ from, to: task.id })),
    ...task.halves.map((to) => ({ from: task.id, to })),
  ]);
  const path = run.critical_path;
  const layers = [
    { colour: "--wire", width: 1.25, edges },
    { colour: "--accent", width: 2, edges: edges.filter(({ from, to }) => path[path.indexOf(to) - 1] === from) },
    { colour: "--busy", width: 2, edges: edges.filter(({ from, to }) => from === place.task || to === place.task) },
  ];
  for (const layer of layers) {
    canvas.style.color = `var(${layer.colour})`;
    [pen.strokeStyle, pen.lineWidth] = [getComputedStyle(canvas).color, layer.width];
    pen.beginPath();
    for (const edge of layer.edges) {
      const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
      if (!from || !to) continue;
      if (from.top === to.top) {
        const [left, right] = from.left < to.left ? [from, to] : [to, from];
        pen.moveTo(left.right, from.top + from.height / 2);
        pen.lineTo(right.left, from.top + from.height / 2);
        continue;
      }
      const [x1, x2, bend] = [from.left + from.width / 2, to.left + to.width / 2, Math.max(16, (to.top - from.bottom) / 2)];
      pen.moveTo(x1, from.bottom);
      pen.bezierCurveTo(x1, from.bottom + bend, x2, to.top - bend, x2, to.top);
    }
    pen.stroke();
  }
}
