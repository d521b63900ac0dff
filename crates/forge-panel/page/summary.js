// The run as a whole: where it stands, what needs a person, what it has cost and what happened.

import { going, h } from "./dom.js";
import { IS_SERVED } from "./source.js";
import { bullets, count, duration, gateRow, headed, moment, nothing, pill, prose, sentence, toneOf } from "./words.js";

/** More of them would push the run off the screen. */
const NEEDS_IN_SIGHT = 3;

/**
 * @param {Overview} run
 * @returns {Child}
 */
export function banner(run) {
  const options = run.phases.map((id) => h("option", { value: id, selected: id === run.phase }, `Phase ${id}`));
  const phase = IS_SERVED && options.length > 1
    ? h("select", { "aria-label": "Phase", "data-sets": "phase" }, options)
    : `Phase ${run.phase}`;
  return [
    h("h1", {}, h("span.logo", { role: "img", "aria-label": "Forge" }, "F"), h("span.repository", {}, run.repository), h("span.dim", {}, "/"), phase),
    pill(run.status, run.standing),
    h("div.actions", {},
      !IS_SERVED && h("span.dim", {}, `As of ${new Date(run.as_of).toLocaleString()}`),
      IS_SERVED && run.status !== "completed" && h("button.button", wishing({ action: "steer" }), "Steer"),
      IS_SERVED && run.status === "running" && h("button.button", wishing({ action: "pause" }), "Pause"),
      h("button.button", { "data-theme-switch": true, "data-key": "theme", "aria-label": "Switch between light and dark" }, h("span.half"))),
  ];
}

/**
 * The attributes of a button that starts a change.
 * @param {Record<string, string>} wish
 * @returns {Attributes}
 */
export function wishing(wish) {
  return { "data-wish": JSON.stringify(wish), "data-key": JSON.stringify(wish), "aria-haspopup": "dialog" };
}

/**
 * @param {Overview} run
 * @returns {Child}
 */
export function needsView(run) {
  const rows = run.needs.map((need) => needRow(need, run));
  const rest = rows.slice(NEEDS_IN_SIGHT);
  const steps = run.status === "running" || run.needs.length > 0 ? [] : run.next_steps;
  const news = [...run.errors.map(sentence), ...(run.wait ? [`Waiting until ${moment(run.wait.until)}: ${run.wait.reason}`] : []), ...steps];
  const reason = run.needs.length === 0 && run.reason;
  return [
    rows.length > 0 && h("section.card.needs", { "data-key": "needs" },
      h("h2", {}, "Needs you ", h("span.pill.notable", {}, rows.length)),
      rows.slice(0, NEEDS_IN_SIGHT),
      rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), rest),
      run.status !== "running" && h("p.dim.after", {}, prose(`No run is active. After this, \`forge run ${run.phase}\` carries on.`))),
    (news.length > 0 || reason) && h("section.card.news", {}, reason && h("p", {}, prose(sentence({ message: reason }))), bullets(news)),
  ];
}

/**
 * @param {Need} need
 * @param {Overview} run
 * @returns {HTMLElement}
 */
function needRow(need, run) {
  const task = run.tasks.find((it) => it.id === need.task);
  const [label, body] = needWords(need);
  const part = { approval: "diff", question: "plan", escalation: "attempts" }[need.kind];
  return h("div.need", { "data-key": `${need.kind} ${need.task}` },
    h("div", {}, pill(need.kind === "escalation" ? "escalated" : "waiting", label)),
    h("div", {}, task && h("button.link", going({ task: task.id, part }), h("span.id", {}, task.id), " ", task.name), body),
    h("div.actions", {}, needActions(need)));
}

/**
 * @param {Need} need
 * @returns {[string, Child]}
 */
function needWords(need) {
  switch (need.kind) {
    case "approval":
      return ["Approval", need.reasons.map((reason) => h("p.dim", {}, prose(reason)))];
    case "question":
      return ["Question", [h("p", {}, need.question), need.default && h("p.dim", {}, `The agent suggests: ${need.default}`)]];
    case "escalation":
      return ["Escalated", [h("p", {}, prose(need.trigger)), need.failure && h("p.dim", {}, prose(need.failure)), bullets(need.steps)]];
  }
}

/**
 * @param {Need} need
 * @returns {Child}
 */
export function needActions(need) {
  const { task } = need;
  switch (need.kind) {
    case "approval":
      return IS_SERVED
        ? [h("button.button", wishing({ action: "reject", task: need.task }), "Reject"),
          h("button.button.primary", wishing({ action: "approve", task: need.task }), "Review and approve")]
        : h("code", {}, `forge approve ${task}`);
    case "question":
      return IS_SERVED
        ? h("button.button.primary", wishing({ action: "answer", question: need.id }), "Answer")
        : h("code", {}, `forge answer ${need.id}`);
    case "escalation":
      return IS_SERVED && task && h("button.button", wishing({ action: "steer", task }), "Steer");
  }
}

/**
 * @param {Overview} run
 * @returns {Child}
 */
export function figuresView(run) {
  const states = ["landed", "unchanged", "running", "waiting", "escalated", "pruned", "pending"];
  const tasks = run.tasks.filter((task) => task.status !== "decomposed");
  const tally = states.map((state) => ({ state, number: tasks.filter((it) => it.status === state).length })).filter((it) => it.number);
  const done = tasks.filter((task) => toneOf(task.status) === "good");
  const doubtful = done.filter((task) => task.strength !== "verified").length;
  const attempts = run.tasks.reduce((sum, task) => sum + task.attempts, 0);
  const home = run.delivered ? "Delivered to your branch" : run.branch && `On \`${run.branch}\`, not delivered`;
  return [
    figure("Tasks done", done.length, `of ${tasks.length}`,
      h("div.bar", {}, tally.map((it) => h(`span.${toneOf(it.state)}`, { style: `flex: ${it.number}` }))),
      h("p.legend", {}, tally.map((it) => h(`span.key.${toneOf(it.state)}`, {}, `${it.number} ${it.state}`)))),
    figure("Verified", done.length - doubtful, `of ${done.length} done`,
      doubtful > 0 && h("p.notable.toned", {}, `${doubtful} with weaker evidence, or none`),
      done.length > 0 && home && h("p.dim", {}, prose(home))),
    figure("Time", duration(run.length), run.resumed.length ? `in ${count(run.resumed.length + 1, "run")}` : "",
      h("p.dim", {}, count(attempts, "attempt"), run.timeout_at && `. Stops at ${moment(run.timeout_at)}`)),
    spend(run),
  ];
}

/**
 * @param {Overview} run
 * @returns {HTMLElement}
 */
function spend({ usage, budget, unpriced }) {
  const isCounted = usage.input_tokens !== null || usage.output_tokens !== null;
  const tokens = isCounted ? (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0) : null;
  const measures = [
    { spent: usage.cost_usd, limit: budget.usd, unit: "", format: new Intl.NumberFormat("en", { style: "currency", currency: "USD" }) },
    { spent: tokens, limit: budget.tokens, unit: " tokens", format: new Intl.NumberFormat("en", { notation: "compact" }) },
  ].filter((it) => it.spent !== null || it.limit !== null);
  const [first, second] = measures.map(({ spent, limit, unit, format }) => ({
    value: spent === null ? "–" : format.format(spent),
    rest: (limit === null ? "" : `of ${format.format(limit)}`) + unit,
  }));
  const shares = measures.flatMap(({ spent, limit }) => (limit ? [Math.min(1, (spent ?? 0) / limit)] : []));
  const share = Math.max(0, ...shares);
  const tone = share === 1 ? "bad" : share > 0.8 ? "notable" : "busy";
  const meter = { role: "meter", "aria-label": "Budget used", "aria-valuenow": Math.round(share * 100) };
  return figure("Spend", first?.value ?? "–", first?.rest ?? "",
    shares.length > 0 && h("div.bar", meter, h(`span.${tone}`, { style: `width: ${share * 100}%` })),
    h("p.dim", {}, [
      second && `${second.value} ${second.rest}`,
      !first && "None reported",
      first && unpriced > 0 && `${count(unpriced, "attempt")} gave no price`,
      first && shares.length === 0 && "No budget",
    ].filter(Boolean).join(". ")));
}

/**
 * @param {string} title
 * @param {string | number} value
 * @param {string} rest
 * @param {...Child} body
 * @returns {HTMLElement}
 */
function figure(title, value, rest, ...body) {
  return h("section.card.figure", {}, h("h2", {}, title), h("p.value", {}, h("strong", {}, value), " ", rest), body);
}

/**
 * @param {Overview} run
 * @returns {Child}
 */
export function activityView(run) {
  const rows = run.activity.toReversed().map((entry) => h("li", {},
    h("time.dim", {}, moment(entry.timestamp)),
    entry.task ? h("button.link.id", going({ task: entry.task }), entry.task) : h("span"),
    h(`span.toned.${entry.tone}`, {}, entry.word),
    h("span", {}, prose(entry.text))));
  return [
    headed("Notices", bullets(run.notices)),
    headed("Steering", bullets(run.steering)),
    headed("Wave gates", run.wave_gates.map(gateRow)),
    headed("The latest events", rows.length ? h("ol.activity", {}, rows) : nothing("Nothing has happened yet.")),
  ];
}
