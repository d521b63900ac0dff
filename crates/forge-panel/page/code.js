// The code graph's clusters and cycles: a dot for each file, lit where the selected task reaches.

import { going, h } from "./dom.js";
import { count, headed, nothing, pill } from "./words.js";

const REACHES = /** @type {const} */ (["changed", "direct", "indirect"]);
const MOST_DOTS = 240;
const MOST_GROUPS = 60;
const MOST_LISTED = 500;

/**
 * @param {CodeMap} map
 * @param {Overview} run
 * @param {Place} place
 * @returns {Child}
 */
export function codeView({ outline, reach }, run, place) {
  if (outline.files.length === 0) return nothing("No file here is in a language that the code graph reads.");
  const ranks = new Map(REACHES.flatMap((name, rank) => (reach?.[name] ?? []).map((file) => [file, rank])));
  /** @type {(file: number) => number} */
  const rank = (file) => ranks.get(file) ?? REACHES.length;
  const looped = new Set(outline.cycles.flatMap((cycle) => cycle.files));
  /** @type {(file: number) => HTMLElement} */
  const dot = (file) => h(`span.dot.${REACHES[rank(file)] ?? "apart"}`, { title: outline.files[file], "data-looped": looped.has(outline.files[file] ?? "") });
  const groups = outline.groups.map((group, index) => ({ ...group, key: String(index), files: group.files.toSorted((a, b) => rank(a) - rank(b)) }));
  groups.sort((a, b) => rank(a.files[0] ?? -1) - rank(b.files[0] ?? -1));
  const cards = groups.slice(0, MOST_GROUPS).map(({ name, files, cohesion, uses, key }) => {
    const reached = files.filter((file) => ranks.has(file)).length;
    const isOpen = key === place.group;
    const facts = [count(files.length, "file"), cohesion !== null && `cohesion ${cohesion.toFixed(2)}`, reached > 0 && `${reached} reached`];
    const shown = files.slice(0, isOpen ? MOST_LISTED : MOST_DOTS);
    return h("section.cluster", { "data-key": key, "data-open": isOpen, "data-reached": reached > 0 },
      h("button.link", { ...going({ group: isOpen ? "" : key }), "aria-expanded": String(isOpen) }, name),
      h("p.dim", {}, facts.filter(Boolean).join(" · ")),
      isOpen
        ? h("ul.files", {}, shown.map((file) => h("li", {}, dot(file), outline.files[file], ranks.has(file) && h("span.dim", {}, REACHES[rank(file)]))))
        : h("div.dots", { "aria-hidden": "true" }, shown.map(dot)),
      files.length > shown.length && h("p.dim", {}, `and ${files.length - shown.length} more`),
      uses.length > 0 && h("p.dim", {}, `Uses ${uses.join(", ")}`));
  });
  const touched = new Set([...ranks.keys()].map((file) => outline.files[file]));
  const cycles = outline.cycles.map(({ files, example, at_load }) => h("li", {},
    at_load ? pill("failed", "as it loads") : pill("deferred"), " ",
    files.some((file) => touched.has(file)) && pill("running", "reached"), " ",
    h("code", {}, [...example, example[0]].join(" → ")),
    files.length > example.length && h("span.dim", {}, ` among ${count(files.length, "file")}`)));
  const options = run.tasks.map((task) => h("option", { value: task.id, selected: task.id === place.task }, `${task.id} ${task.name}`));
  return [
    h("div.toolbar", {},
      h("label", {}, "Reach of ", h("select", { "data-sets": "task" }, h("option", { value: "" }, "no task"), options)),
      h("p.legend", {},
        reach && [
          h("span.key.changed", {}, `${reach.changed.length} ${reach.planned ? "in its plan" : "changed"}`),
          h("span.key.direct", {}, `${reach.direct.length} direct`),
          h("span.key.indirect", {}, `${reach.indirect.length} indirect`),
        ],
        cycles.length > 0 && h("span", {}, h("span.dot.apart", { "data-looped": true }), " in a cycle"))),
    h("div.clusters", {}, cards),
    groups.length > cards.length && nothing(`\`forge graph report\` lists the other ${groups.length - cards.length}.`),
    headed("Import cycles", cycles.length ? h("ul.cycles", {}, cycles) : h("p.dim", {}, "There are none.")),
    h("p.legend", {}, `${count(outline.files.length, "file")}, ${outline.commit ? `at ${outline.commit.slice(0, 9)}` : "as in the checkout"}`),
  ];
}
