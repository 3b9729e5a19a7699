// Making elements. Strings only ever become text, so a label cannot become markup.

export const byId = (id) => document.getElementById(id);

/** `make("button.quiet", {onclick, "aria-label": "Play"}, "▶")`. Children that are null or false are left out. */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

/** Leaves the same text alone, so that a screen reader does not hear it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Whether a key is meant for a field or for the browser, and not for the page's shortcuts. */
export function isTyping(event) {
  return event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea");
}

/** The first click of a double click may have moved things, so the second would mean something else. */
export const isSecondClick = (event) => event.detail > 1;
