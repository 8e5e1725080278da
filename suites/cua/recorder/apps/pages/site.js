const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const CLOUD = "M7 16a4 4 0 0 1-.5-8a5.5 5.5 0 0 1 10.7 0a4 4 0 0 1-.2 8z";
const SHAPES = {
  bell: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4",
  bottle: "M9 2h6v4H9zM9 6L7 9v13h10V9l-2-3M7 13h10",
  cart: "M2 4h3l3 12h10l3-9H6M9 20h1M17 20h1",
  clock: `${RING}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  cloud: CLOUD,
  cup: "M4 6h12v10a4 4 0 0 1-4 4H8a4 4 0 0 1-4-4zM16 9h2a3 3 0 0 1 0 6h-2",
  done: `${RING}M8 12l3 3l5-6`,
  download: "M12 4v11M7 11l5 5l5-5M5 20h14",
  heart: "M12 20l-7.5-8a4.7 4.7 0 0 1 7.5-5.5a4.7 4.7 0 0 1 7.5 5.5z",
  lamp: "M8 3h8l3 9H5zM12 12v9M8 21h8",
  loading: "M12 2v4M12 18v4M2 12h4M18 12h4M5 5l3 3M16 16l3 3M5 19l3-3",
  minus: "M6 12h12",
  next: "M5 5l10 7l-10 7zM19 5v14",
  note: "M9 18V5l11-2v13M3 18a3 3 0 1 0 6 0a3 3 0 1 0-6 0M14 16a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  pause: "M8 5v14M16 5v14",
  pin: "M12 22L6 13a7 7 0 1 1 12 0zM10 9a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  play: "M7 4l13 8l-13 8z",
  plus: "M6 12h12M12 6v12",
  pot: "M4 10h16v7a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3zM1 12h3M20 12h3M5 7h14M12 4v3",
  previous: "M19 5L9 12l10 7zM5 5v14",
  print: "M7 8V3h10v5M7 17H3V8h18v9h-4M7 14h10v7H7z",
  rain: `${CLOUD}M8 19l-1 3M12 19l-1 3M16 19l-1 3`,
  search: "M4 10a6 6 0 1 0 12 0a6 6 0 1 0-12 0M15 15l6 6",
  share: "M15 5a2 2 0 1 0 5 0a2 2 0 1 0-5 0M3 12a2 2 0 1 0 5 0a2 2 0 1 0-5 0M15 19a2 2 0 1 0 5 0a2 2 0 1 0-5 0M8 11l7-5M8 13l7 5",
  shuffle: "M3 7h4l9 10h5M3 17h4l9-10h5M18 4l3 3l-3 3M18 14l3 3l-3 3",
  speaker: "M3 9h4l5-4v14l-5-4H3zM16 9a4 4 0 0 1 0 6M18 6a8 8 0 0 1 0 12",
  sun: "M8 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1 1M18 18l1 1M5 19l1-1M18 6l1-1",
  swap: "M4 8h16l-4-4M20 16H4l4 4",
  tick: "M5 12l5 5l9-10",
  train: "M8 3h8a3 3 0 0 1 3 3v11H5V6a3 3 0 0 1 3-3zM5 11h14M8 14h1M15 14h1M8 17l-2 4M16 17l2 4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 14h10l1-14M10 11v6M14 11v6",
  umbrella: "M2 12a10 9 0 0 1 20 0zM12 12v7a2 2 0 0 1-4 0",
};

const $ = (selector) => document.querySelector(selector);
const each = (items, render) => items.map(render).join("");
const svg = (shape, style = "") =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true" style="${style}">
     <path d="${SHAPES[shape]}"/></svg>`;
const icon = (shape, label, more = "") => `<button class="icon" aria-label="${label}" ${more}>${svg(shape)}</button>`;
const check = (text, on, more = "") =>
  `<button class="check" role="checkbox" aria-checked="${on}" ${more}>${svg("tick")}${text}</button>`;
const links = (...names) => each(names, (name) => `<a href="#">${name}</a>`);
const notice = (shape, text) => `<div class="notice">${svg(shape)}<p>${text}</p></div>`;
const flip = (button, state) => button.setAttribute(state, button.getAttribute(state) !== "true");

// The server notes each call, and may hold its answer.
const api = (name, values) => fetch(`/api/${name}?${new URLSearchParams(values)}`);

function brand(shape, name, colour) {
  document.documentElement.style.setProperty("--brand", colour);
  const image = encodeURIComponent(svg(shape, `fill:none;stroke:${colour};stroke-width:2.5`));
  document.head.insertAdjacentHTML("beforeend", `<link rel="icon" href="data:image/svg+xml,${image}">`);
  return `<h1>${svg(shape)}${name}</h1>`;
}
