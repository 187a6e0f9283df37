// What the mouse, fingers and the keyboard ask of the explorer.
"use strict";

const [PAN_PIXELS, ZOOM_FACTOR] = [80, 1.6];
const [MOUSE_REACH, FINGER_REACH] = [10, 22];
const TOUCH_SCREEN = matchMedia("(pointer: coarse)");

function listenToSearchBox(explorer) {
  const box = byId("search");
  box.addEventListener("focus", () => explorer.isShowingName && box.select());
  box.addEventListener("input", () => explorer.find());
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    // Many titles may be equal, so the name of the open key stands for that one.
    const best = explorer.isShowingName ? explorer.place.key : explorer.find();
    if (best === null) return rowsOf("list")[0]?.focus(); // a suggestion is a guess, so it needs a second Enter
    explorer.open(best);
    // A phone puts its keyboard away. Elsewhere, typing starts a new search.
    if (TOUCH_SCREEN.matches) box.blur();
    else box.select();
  });
}

function listenToPanel(explorer) {
  const panel = byId("panel");
  const keyOf = ({ target }) => {
    const key = target.closest("[data-key]")?.dataset.key;
    return key === undefined ? null : Number(key);
  };
  panel.addEventListener("click", (event) => {
    const row = event.target.closest("li button");
    if (!row) return;
    if (row.dataset.key) explorer.open(keyOf(event));
    else explorer.openGroup(Number(row.dataset.group));
    const wasKeyboard = event.detail === 0;
    if (wasKeyboard) (rowsOf("list")[0] ?? byId("search")).focus({ preventScroll: true });
    else row.blur(); // so that the arrow keys move the map
  });
  for (const type of ["mousemove", "focusin"]) panel.addEventListener(type, (event) => explorer.pointAt(keyOf(event)));
  for (const type of ["mouseleave", "focusout"]) panel.addEventListener(type, () => explorer.pointAt(null));

  byId("more").addEventListener("click", () => explorer.panel.showMore().focus());
  byId("copy").addEventListener("click", () => {
    const { model, place } = explorer;
    const count = counted(model.neighbours[place.key].length, "neighbour");
    announce(copyText(neighbourTable(model, place.key)) ? `Copied ${count}` : "The browser refused to copy", true);
  });
}

function listenToMap(explorer) {
  const canvas = byId("map");
  const reach = () => (TOUCH_SCREEN.matches ? FINGER_REACH : MOUSE_REACH);
  const keyAt = (event) => explorer.painter.dotAt(event.offsetX, event.offsetY, reach())?.key ?? null;
  const hover = (key, event) => {
    canvas.classList.toggle("on-key", key !== null);
    explorer.pointAt(key);
    showTooltip(explorer.model.names[key], event);
  };
  canvas.addEventListener("click", (event) => {
    const key = keyAt(event);
    if (key === null) explorer.close();
    else explorer.open(key);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") hover(event.buttons ? null : keyAt(event), event);
  });
  canvas.addEventListener("pointerleave", (event) => hover(null, event));

  byId("in").addEventListener("click", () => explorer.zoom(ZOOM_FACTOR));
  byId("out").addEventListener("click", () => explorer.zoom(1 / ZOOM_FACTOR));
  byId("all").addEventListener("click", () => explorer.showAll());
  byId("save").addEventListener("click", () => savePicture(explorer.model, explorer.camera, explorer.place));
}

function showTooltip(text, { offsetX: x, offsetY: y }) {
  const tooltip = byId("tooltip");
  tooltip.hidden = text === undefined;
  if (tooltip.hidden) return;
  tooltip.textContent = text;
  const { offsetWidth: width, offsetHeight: height, parentElement: area } = tooltip;
  tooltip.style.left = `${clamp(x - width / 2, 4, area.clientWidth - width - 4)}px`;
  tooltip.style.top = `${y - height - 14 < 0 ? y + 22 : y - height - 14}px`;
}

/** The first click of two puts something else under the pointer, which the second must not open. */
function ignoreSecondClicks(explorer) {
  let openBefore = null;
  const whatIsOpen = () => `${explorer.place.key} ${explorer.place.group}`;
  const guard = (event) => {
    if (event.detail < 2) openBefore = whatIsOpen();
    else if (whatIsOpen() !== openBefore) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  for (const type of ["mousedown", "click", "dblclick"]) addEventListener(type, guard, { capture: true });
}

function listenToKeyboard(explorer) {
  const onMap = {
    ArrowLeft: () => explorer.pan(-PAN_PIXELS, 0),
    ArrowRight: () => explorer.pan(PAN_PIXELS, 0),
    ArrowUp: () => explorer.pan(0, -PAN_PIXELS),
    ArrowDown: () => explorer.pan(0, PAN_PIXELS),
    "+": () => explorer.zoom(ZOOM_FACTOR),
    "=": () => explorer.zoom(ZOOM_FACTOR),
    "-": () => explorer.zoom(1 / ZOOM_FACTOR),
    0: () => explorer.showAll(),
    "/": () => {
      byId("search").focus();
      byId("search").select();
    },
  };
  const actionFor = ({ key, target }) => {
    const stops = [byId("search"), ...rowsOf("panel")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (key === "Escape") return () => explorer.showAll();
    if (step && stops.includes(target)) return () => stops[stops.indexOf(target) + step]?.focus();
    const isTyping = target === byId("search") && !(key === "/" && explorer.isShowingName);
    return isTyping ? null : onMap[key];
  };
  addEventListener("keydown", (event) => {
    const isTheBrowsers = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
    const action = isTheBrowsers ? null : actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** Those that can be seen. */
const rowsOf = (id) => [...byId(id).querySelectorAll("li button, #more")].filter((row) => row.offsetParent);
