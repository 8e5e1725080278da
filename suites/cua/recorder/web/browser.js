// Runs in the page: it queues the user's events for Python, and measures elements.
window.events = [];
let pressed = null;

const findControl = (event) => event.target.closest("[data-role]");

addEventListener("mousedown", (event) => { pressed = findControl(event); });
addEventListener("mouseup", (event) => {
  const released = findControl(event);
  if (!pressed || !released) return;
  events.push(pressed === released ? [pressed.dataset.role, pressed.id, ""] : ["drag", pressed.id, released.id]);
});
addEventListener("input", (event) => events.push(["input", event.target.id, event.target.value]));
addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  const fields = [...document.querySelectorAll("input")];
  events.push(["field", fields[fields.indexOf(event.target) + 1]?.id ?? "", ""]);
});

// Returns the text that does not fit its place, which a person could not read.
window.show = ([html, focus]) => {
  document.body.innerHTML = html;
  document.getElementById(focus)?.focus();
  return [...document.querySelectorAll("section, .placed")]
    .filter((part) => part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1)
    .map((part) => `${part.textContent.slice(0, 20)} (${part.scrollWidth}×${part.scrollHeight})`);
};

// Returns null unless one element has the key, and nothing covers its centre or its corners.
window.measure = (key) => {
  const found = document.querySelectorAll(`[id="${key}"]`);
  if (found.length !== 1) return null;
  const { left, top, right, bottom } = found[0].getBoundingClientRect();
  const corners = [left + 3, right - 3].flatMap((x) => [top + 3, bottom - 3].map((y) => [x, y]));
  const points = [[(left + right) / 2, (top + bottom) / 2], ...corners];
  const isOnTop = points.every(([x, y]) => found[0].contains(document.elementFromPoint(x, y)));
  return isOnTop ? [left, top, right, bottom].map(Math.round) : null;
};
