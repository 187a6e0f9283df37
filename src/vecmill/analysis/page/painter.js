// Drawing the map, and telling what lies at a point of it.
"use strict";

const FONT = "system-ui, sans-serif";
const DARK_MODE = matchMedia("(prefers-color-scheme: dark)");
const WIDEST_LABEL = 240;
const MOST_PLATES_TO_FIT = 30;

// A `plate` is a rounded box behind a label. `radius` is the dot's.
// `reach` is how far a label may stray from its dot, and `margin` the room that it keeps free around itself.
const Style = {
  OPEN: { font: `bold 15px ${FONT}`, height: 24, padding: 8, radius: 6, margin: 0, reach: 400, plate: "filled" },
  NEIGHBOUR: { font: `13px ${FONT}`, height: 20, padding: 6, radius: 4, margin: 0, reach: 400, plate: "outlined" },
  LANDMARK: { font: `bold 16px ${FONT}`, height: 20, padding: 0, radius: 3, margin: 4, reach: 22 },
  MEMBER: { font: `bold 13px ${FONT}`, height: 15, padding: 0, radius: 3.2, margin: 5, reach: 0 },
  PLAIN: { font: `12px ${FONT}`, height: 14, padding: 0, radius: 2.2, margin: 7, reach: 0 },
};

function currentTheme(model) {
  const style = getComputedStyle(document.body);
  const [paper, ink, muted] = ["--paper", "--ink", "--muted"].map((name) => style.getPropertyValue(name));
  return { paper, ink, muted, groups: model.groups.map((group) => (DARK_MODE.matches ? group.dark : group.light)) };
}

class Painter {
  /** What was drawn last: each dot in view, with the `box` and `text` of its label if it has one. */
  dots = [];
  #texts = new Map(Object.values(Style).map((style) => [style, new Map()]));

  constructor(model) {
    this.model = model;
  }

  /** `focus` has the open `key` or `group`, if any. Labels keep clear of the boxes in `obstacles`. */
  draw(pen, camera, focus, obstacles) {
    const theme = currentTheme(this.model);
    const dots = this.#dotsOf(camera, focus, theme);
    this.dots = dots.filter(({ x, y }) => x >= 0 && x <= camera.width && y >= 0 && y <= camera.height);
    this.#label(pen, camera, obstacles);

    pen.fillStyle = theme.paper;
    pen.fillRect(0, 0, camera.width, camera.height);
    const plated = this.dots.filter((dot) => dot.style.plate);
    const others = this.dots.filter((dot) => !dot.style.plate);
    const pixelsEach = (camera.width * camera.height) / this.dots.length;
    const opacity = clamp(Math.sqrt(pixelsEach) / 40, this.model.isColouredByLabels ? 0.6 : 0.2, 0.9);
    for (const dot of others) drawDot(pen, dot, theme, dot.isFaded ? opacity / 2 : opacity);
    if (focus.key !== null) drawSpokes(pen, dots, theme);
    for (const dot of this.dots) if (dot.box?.hasStrayed) drawLeader(pen, dot);
    for (const dot of others) if (dot.box) drawLabel(pen, dot, theme);
    for (const dot of plated.toReversed()) drawDot(pen, dot, theme, 1);
    for (const dot of plated.toReversed()) if (dot.box) drawLabel(pen, dot, theme);
  }

  drawRing(pen, camera, key) {
    const { x, y } = camera.onScreen(this.model.x[key], this.model.y[key]);
    pen.beginPath();
    pen.arc(x, y, 8, 0, 2 * Math.PI);
    stroke(pen, currentTheme(this.model).ink, 2);
  }

  /** The dot whose label covers the point, or else the nearest within `reach`; or null. */
  dotAt(x, y, reach) {
    const distance = (dot) => Math.hypot(dot.x - x, dot.y - y);
    const touched = this.dots.find((dot) => dot.style.plate && distance(dot) <= dot.style.radius + 1);
    const labelled = this.dots.find(
      ({ box }) => box && box.left <= x && x <= box.right && box.top <= y && y <= box.bottom,
    );
    const near = this.dots.filter((dot) => distance(dot) <= reach).sort((a, b) => distance(a) - distance(b));
    return touched ?? labelled ?? near[0] ?? null;
  }

  /** Every dot of the map, the most important first. */
  #dotsOf(camera, focus, theme) {
    const { model } = this;
    const styles = new Map();
    const add = (keys, style) => keys.forEach((key) => styles.has(key) || styles.set(key, style));
    const isInGroup = (key) => model.groupOf[key] === focus.group;
    if (focus.key !== null) {
      add([focus.key], Style.OPEN);
      add(model.neighbours[focus.key], Style.NEIGHBOUR);
      add(range(model.chosen), Style.LANDMARK);
    } else {
      add(range(model.chosen), Style.OPEN);
      add(range(model.featured), Style.NEIGHBOUR);
      add(focus.group === null ? model.landmarks : model.landmarks.filter(isInGroup), Style.LANDMARK);
    }
    if (focus.group !== null) add(model.members(focus.group), Style.MEMBER);
    add(range(model.laidOut), Style.PLAIN);

    return Array.from(styles, ([key, style]) => ({
      key,
      style,
      ...camera.onScreen(model.x[key], model.y[key]),
      colour: theme.groups[model.groupOf[key]],
      isHollow: !model.isLaidOut(key),
      isFaded: focus.key !== null ? !style.plate : focus.group !== null && !isInGroup(key),
      box: null,
    }));
  }

  /** On a small screen, long titles on plates are cut shorter until all of them fit. */
  #label(pen, camera, obstacles) {
    const widest = Math.min(WIDEST_LABEL, 20 * Math.round(camera.width / 50));
    for (const share of [1, 0.7, 0.45]) {
      for (const dot of this.dots) {
        Object.assign(dot, this.#textOf(pen, dot, dot.style.plate ? share * widest : widest));
      }
      placeLabels(this.dots, camera, obstacles);
      const plated = this.dots.filter((dot) => dot.style.plate);
      if (plated.every((dot) => dot.box) || plated.length > MOST_PLATES_TO_FIT) return;
    }
  }

  /** Measuring text is slow, so each is measured once. */
  #textOf(pen, { key, style }, widest) {
    const known = this.#texts.get(style);
    const id = `${key} ${widest}`;
    if (!known.has(id)) {
      if (pen.font !== style.font) pen.font = style.font;
      const text = fitted(pen, this.model.names[key], widest);
      known.set(id, { text, width: pen.measureText(text).width + 2 * style.padding });
    }
    return known.get(id);
  }
}

function drawDot(pen, { x, y, style, colour, isHollow }, theme, opacity) {
  pen.globalAlpha = opacity;
  pen.beginPath();
  pen.arc(x, y, isHollow ? style.radius - 0.5 : style.radius, 0, 2 * Math.PI);
  pen.fillStyle = isHollow ? theme.paper : colour;
  pen.fill();
  if (isHollow) stroke(pen, colour, 2);
  pen.globalAlpha = 1;
}

/** From the open key, which comes first, to each of its neighbours, whether in view or not. */
function drawSpokes(pen, [open, ...others], theme) {
  pen.beginPath();
  for (const dot of others.filter(({ style }) => style === Style.NEIGHBOUR)) {
    pen.moveTo(open.x, open.y);
    pen.lineTo(dot.x, dot.y);
  }
  pen.globalAlpha = 0.3;
  stroke(pen, theme.ink, 1);
  pen.globalAlpha = 1;
}

function drawLeader(pen, { x, y, box, colour }) {
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(clamp(x, box.left + 4, box.right - 4), clamp(y, box.top + 2, box.bottom - 2));
  stroke(pen, colour, 1);
}

function drawLabel(pen, { box, text, style, colour, isFaded }, theme) {
  const [middleX, middleY] = [(box.left + box.right) / 2, (box.top + box.bottom) / 2 + 1];
  Object.assign(pen, { font: style.font, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  if (style.plate) {
    pen.beginPath();
    pen.roundRect(box.left, box.top, box.right - box.left, style.height, 6);
    pen.fillStyle = style.plate === "filled" ? colour : theme.paper;
    pen.fill();
    stroke(pen, colour, 1.5);
    pen.fillStyle = style.plate === "filled" ? theme.paper : theme.ink;
  } else {
    Object.assign(pen, { strokeStyle: theme.paper, lineWidth: 4 });
    pen.strokeText(text, middleX, middleY);
    pen.fillStyle = isFaded ? theme.muted : colour;
  }
  pen.fillText(text, middleX, middleY);
}

function stroke(pen, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}
