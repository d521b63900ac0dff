// A patch, file by file. Every line of it is shown, since it may be about to be approved.

import { h } from "./dom.js";
import { count, pill } from "./words.js";

/**
 * @param {string} patch
 * @returns {HTMLElement}
 */
export function diffView(patch) {
  const files = patch.replace(/\n$/, "").split(/\n(?=diff --git |diff: the binary file )/).map((text) => diffFile(text.split("\n")));
  /** @type {(key: "added" | "removed") => number} */
  const total = (key) => files.reduce((sum, file) => sum + file[key], 0);
  const size = h("p.dim", {}, count(files.length, "file"), " ", diffSize(total("added"), total("removed")));
  return h("div.diff", {}, size, files.map((file) => file.element));
}

/**
 * @param {string[]} lines
 * @returns {{element: HTMLElement, added: number, removed: number}}
 */
function diffFile([first = "", ...lines]) {
  const binary = /^diff: the binary file (.*) changes$/.exec(first)?.[1];
  /** @type {{kind: string, lines: string[]}[]} */
  const runs = [];
  let inHunk = false;
  for (const line of lines) {
    inHunk ||= line.startsWith("@@");
    // These repeat the file's name.
    if (!inHunk && /^(--- |\+\+\+ |index \w+\.\.\w+( 100644)?$)/.test(line)) continue;
    const kind = (inHunk && { "+": "added", "-": "removed", " ": "context" }[line.charAt(0)]) || "meta";
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1)?.lines.push(line);
  }
  /** @type {(kind: string) => number} */
  const size = (kind) => runs.reduce((sum, run) => sum + (run.kind === kind ? run.lines.length : 0), 0);
  const [added, removed] = [size("added"), size("removed")];
  const name = binary ?? /^diff --git a\/(.*) b\/\1$/.exec(first)?.[1] ?? first.replace(/^diff --git /, "");
  const body = h("pre", {}, runs.map((run) => h(`span.${run.kind}`, {}, run.lines.join("\n"))));
  const extent = binary ? pill("waiting", "binary, and not shown") : diffSize(added, removed);
  return { element: h("section", {}, h("h4", {}, h("span", {}, name), extent), body), added, removed };
}

/**
 * @param {number} added
 * @param {number} removed
 * @returns {HTMLElement}
 */
function diffSize(added, removed) {
  return h("span.size", {}, h("span.good.toned", {}, `+${added}`), " ", h("span.bad.toned", {}, `−${removed}`));
}
