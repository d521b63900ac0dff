// Elements from text, and never from markup.

/**
 * @param {string} name A tag, and after it any classes: `p.note.wide`.
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function h(name, attributes = {}, ...children) {
  const [tag = "div", ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) {
      assign(element, key, value === true ? "" : String(value));
    }
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function region(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes `parent` hold `children`. It changes only what differs, so that focus, scrolling and a
 * selection outlive an update. An element with another `data-key` is replaced whole.
 * @param {Element} parent
 * @param {...Child} children
 * @returns {void}
 */
export function show(parent, ...children) {
  const fresh = nodes(children);
  while (parent.childNodes.length > fresh.length) parent.lastChild?.remove();
  fresh.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(node);
    } else if (old instanceof Text && node instanceof Text) {
      if (old.data !== node.data) old.data = node.data;
    } else if (old instanceof HTMLElement && node instanceof HTMLElement && isSame(old, node)) {
      patch(old, node);
    } else {
      old.replaceWith(node);
    }
  });
}

/**
 * A row of tabs, of which each sets `key` of the place.
 * @param {keyof Place} key
 * @param {string[]} labels
 * @param {string} chosen
 * @returns {HTMLElement}
 */
export function tabs(key, labels, chosen) {
  const buttons = labels.map((label) => {
    const isChosen = label.toLowerCase() === chosen;
    const attributes = { role: "tab", "aria-selected": String(isChosen), tabindex: isChosen ? 0 : -1 };
    return h("button", { ...attributes, ...going({ [key]: label.toLowerCase() }) }, label);
  });
  return h("div.tabs", { role: "tablist", "data-arrows": true }, buttons);
}

/**
 * The attributes of a button that leads elsewhere on the page.
 * @param {Partial<Place>} change
 * @returns {Attributes}
 */
export function going(change) {
  return { "data-go": JSON.stringify(change) };
}

/**
 * The attributes of a task's button, in a group that is one stop for the Tab key.
 * @param {Row} task
 * @param {Place} place
 * @param {Row[]} all
 * @returns {Attributes}
 */
export function choosing(task, place, all) {
  const stop = all.find((it) => it.id === place.task) ?? all[0];
  return {
    ...going({ task: task.id }),
    "data-task": task.id,
    "aria-pressed": String(task.id === place.task),
    tabindex: task === stop ? 0 : -1,
  };
}

/**
 * The button of the same group that an arrow key leads to.
 * @param {Element} from
 * @param {string} key
 * @returns {HTMLElement | undefined}
 */
export function neighbour(from, key) {
  const all = [...(from.closest("[data-arrows]")?.querySelectorAll("button") ?? [])];
  const index = all.findIndex((it) => it === from);
  const step = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: all.length - 1 }[key];
  if (step !== undefined) return all[step];
  const sign = { ArrowUp: -1, ArrowDown: 1 }[key] ?? 0;
  const here = from.getBoundingClientRect();
  const ways = all.map((button) => {
    const { top, left } = button.getBoundingClientRect();
    return { button, ahead: Math.round((top - here.top) * sign), aside: Math.abs(left - here.left) };
  });
  return ways.filter((it) => it.ahead > 0).sort((a, b) => a.ahead - b.ahead || a.aside - b.aside)[0]?.button;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [new Text(String(child))] : [];
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 * @returns {boolean}
 */
function isSame(old, fresh) {
  return old.tagName === fresh.tagName && old.dataset.key === fresh.dataset.key;
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 * @returns {void}
 */
function patch(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) assign(old, name, value);
  }
  const value = fresh instanceof HTMLSelectElement && fresh.value;
  show(old, [...fresh.childNodes]);
  if (old instanceof HTMLSelectElement && value !== false && old.value !== value) old.value = value;
}

/**
 * The page's policy refuses a style that is set as an attribute.
 * @param {HTMLElement} element
 * @param {string} name
 * @param {string} value
 * @returns {void}
 */
function assign(element, name, value) {
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}
