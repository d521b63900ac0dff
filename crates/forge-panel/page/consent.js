// A change: the person's words, then a preview of what would be done, then their confirmation.

import { diffView } from "./diff.js";
import { h, region, show } from "./dom.js";
import { messageOf, post } from "./source.js";
import { bullets, prose, sentence } from "./words.js";

const DIALOG = /** @type {HTMLDialogElement} */ (region("consent"));
const TOAST_MS = 12000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/**
 * @param {Record<string, string>} wish
 * @param {Overview} run
 * @returns {void}
 */
export function propose(wish, run) {
  const form = wishForm(wish, run);
  /** @type {(fields: Record<string, unknown>) => void} */
  const write = (fields) => step(form.title, form.body(fields), "Preview", async (entered) => {
    const asking = DIALOG.firstChild;
    /** @type {Preview} */
    const preview = await post("preview", { phase: run.phase, ...wish, ...entered });
    // The dialog may have been opened for something else meanwhile.
    if (asking?.isConnected) offer(preview, wish.action === "approve" ? undefined : () => write(entered));
  });
  write({});
  DIALOG.showModal();
  if (wish.action === "approve") DIALOG.querySelector("form")?.requestSubmit();
}

/**
 * @param {Record<string, string>} wish
 * @param {Overview} run
 * @returns {{title: string, body: (fields: Record<string, unknown>) => Child}}
 */
function wishForm({ action, task, question }, run) {
  /** @type {(title: string, label: string) => ReturnType<typeof wishForm>} */
  const asking = (title, label) => ({
    title,
    body: ({ text = "" }) => h("label", {}, label, h("textarea", { name: "text", rows: 5, required: true, autofocus: true }, String(text))),
  });
  const whens = { after_tasks: "When the tasks under way have ended", now: "Now, and save the agents' work" };
  switch (action) {
    case "reject":
      return asking(`Reject ${task}`, "What should the agent do instead?");
    case "steer":
      return asking(`Steer ${task ?? `phase ${run.phase}`}`, "What should agents be told from now on?");
    case "answer":
      return asking(`Answer ${question}`, run.needs.flatMap((it) => (it.kind === "question" && it.id === question ? it.question : [])).join());
    case "pause":
      return {
        title: `Pause phase ${run.phase}`,
        body: ({ pause = "after_tasks" }) => Object.entries(whens).map(([value, label]) =>
          h("label", {}, h("input", { type: "radio", name: "pause", value, checked: value === pause }), " ", label)),
      };
    default:
      return { title: `Approve ${task}`, body: () => null };
  }
}

/**
 * @param {Preview} preview
 * @param {(() => void) | undefined} back
 * @returns {void}
 */
function offer({ title, facts, text, diff, effect, by, confirmation }, back) {
  const body = [bullets(facts), text && h("blockquote.text", {}, text), diff && diffView(diff)];
  const confirm = async () => {
    /** @type {{effect: string, warnings: Diagnostic[]}} */
    const done = await post("confirm", { confirmation });
    DIALOG.close();
    show(region("toast"), h("p", {}, prose(["Done.", done.effect, ...done.warnings.map(sentence)].join(" "))));
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => show(region("toast")), TOAST_MS);
  };
  step(title, body, "Confirm", confirm, { back, note: `${effect} It is recorded as done by ${by}.` });
  // The key that led here must not also confirm.
  /** @type {HTMLElement | null} */ (DIALOG.querySelector(".panel"))?.focus();
}

/**
 * Fills the dialog. If `go` fails, it says why and keeps what was entered.
 * @param {string} title
 * @param {Child} body
 * @param {string} verb
 * @param {(fields: Record<string, unknown>) => Promise<void>} go
 * @param {{back?: (() => void) | undefined, note?: string}} [extras]
 * @returns {void}
 */
function step(title, body, verb, go, { back, note } = {}) {
  const fault = h("p.bad.toned", { role: "alert" });
  const submit = h("button.button.primary", {}, verb);
  const cancel = h("button.button", { type: "button" }, "Cancel");
  const again = h("button.button", { type: "button" }, "Back");
  const form = /** @type {HTMLFormElement} */ (h("form", {},
    h("h2", { id: "consent-title" }, title),
    h("div.panel", { tabindex: note ? 0 : null }, body),
    h("footer", {}, note && h("p.dim", {}, prose(note)), fault, h("div.actions", {}, back && again, cancel, submit))));
  cancel.addEventListener("click", () => DIALOG.close());
  again.addEventListener("click", () => back?.());
  submit.addEventListener("click", (event) => {
    // The second half of a double click on Preview.
    if (event.detail > 1) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    go(Object.fromEntries(new FormData(form)))
      .catch((error) => show(fault, prose(messageOf(error))))
      .finally(() => (submit.ariaDisabled = null));
  });
  DIALOG.replaceChildren(form);
  form.querySelector("textarea")?.focus();
}
