// An agent's output. Agent CLIs write a line of JSON for each event, and this picks out its words.

/** The keys under which the agent CLIs put what is said, run, written or answered. */
const SPOKEN = ["text", "content", "message", "command", "file_path", "path", "output", "aggregated_output", "result", "error"];
const TOOLS = ["name", "tool", "tool_name"];
const LONGEST_WORDS = 2000;
const DEEPEST = 8;

/**
 * @param {string} output
 * @returns {string}
 */
export function digest(output) {
  const said = output.split("\n").map((line) => {
    const event = jsonEvent(line);
    return event ? spoken(event, 0).join(" ") || null : line;
  });
  return withoutEscapes(said.filter((line) => line !== null).join("\n"));
}

/**
 * @param {string} text
 * @returns {string}
 */
export function withoutEscapes(text) {
  return text.split("\x1b").map((part, index) => (index ? part.replace(/^\[[0-9;?]*[A-Za-z]/, "") : part)).join("");
}

/**
 * @param {string} line
 * @returns {object | null}
 */
function jsonEvent(line) {
  try {
    const value = line.startsWith("{") ? JSON.parse(line) : {};
    return typeof value.type === "string" ? value : null;
  } catch {
    return null;
  }
}

/**
 * @param {object} event
 * @param {number} depth
 * @returns {string[]}
 */
function spoken(event, depth) {
  return Object.entries(event).flatMap(([key, value]) => {
    if (typeof value === "object") return value && depth < DEEPEST ? spoken(value, depth + 1) : [];
    if (typeof value !== "string" || !value.trim()) return [];
    if (TOOLS.includes(key)) return [`▸ ${value}`];
    return SPOKEN.includes(key) ? [value.length > LONGEST_WORDS ? `${value.slice(0, LONGEST_WORDS)}…` : value.trim()] : [];
  });
}
