// Finding room for labels. They claim cells of a grid, the most important first.
"use strict";

const CELL = 4;
// Sixteenths of a turn from the top. A label that may not stray tries only the four sides.
const DIRECTIONS = [0, 8, 4, 12, 2, 14, 6, 10, 1, 15, 7, 9, 3, 13, 5, 11].map((part) => [
  Math.sin((part * Math.PI) / 8),
  -Math.cos((part * Math.PI) / 8),
]);
const SIDES = DIRECTIONS.slice(0, 4);
const STRAY_STEP = 11;
const FURTHEST_STRAY = 150;
const LONGEST_MEASURED = 1000; // characters, which is far more than any label has room for
// Crowding is the area of all labels in view over that of the canvas. With room, labels keep less distance;
// with plenty, they may stray from their dots, so that each dot has one.
const [ROOM, PLENTY_OF_ROOM] = [0.5, 0.15];

/** Give each dot a `box` for its label, or null. Labels keep clear of the boxes in `obstacles`. */
function placeLabels(dots, camera, obstacles) {
  const grid = new LabelGrid(camera.width, camera.height, camera.onScreen(0, 0));
  const area = dots.reduce((sum, dot) => sum + dot.width * dot.style.height, 0);
  const crowding = area / (camera.width * camera.height);
  const hasPlenty = crowding <= PLENTY_OF_ROOM;
  for (const box of obstacles) grid.claim(box, 4);
  for (const { x, y, style } of dots) {
    if (style.plate || hasPlenty) grid.claim({ left: x - 2, right: x + 2, top: y - 2, bottom: y + 2 });
  }
  for (const dot of dots) {
    const { plate, height, margin, reach } = dot.style;
    const crowdedMargin = dot.isFaded ? 2 * margin : margin;
    dot.box = grid.place(dot, {
      width: dot.width,
      height,
      gap: plate || hasPlenty ? CELL + 3 : 3,
      margin: crowding <= ROOM ? Math.min(margin, 2) : crowdedMargin,
      reach: hasPlenty ? Math.max(reach, FURTHEST_STRAY) : reach,
    });
  }
}

class LabelGrid {
  /** The grid moves with `origin`, a point of the map, so that labels keep their places while it is dragged. */
  constructor(width, height, origin) {
    Object.assign(this, { width, height });
    this.shiftX = CELL - (((origin.x % CELL) + CELL) % CELL);
    this.shiftY = CELL - (((origin.y % CELL) + CELL) % CELL);
    this.columns = Math.ceil(width / CELL) + 2;
    this.taken = new Uint8Array(this.columns * (Math.ceil(height / CELL) + 2));
  }

  /** A box of that size near the dot, which is now claimed; or null. It may lie up to `reach` further away. */
  place(dot, { width, height, gap, margin, reach }) {
    const directions = reach ? DIRECTIONS : SIDES;
    for (let distance = gap; distance <= gap + reach; distance += STRAY_STEP) {
      for (const [across, down] of directions) {
        const left = dot.x + across * distance + ((outwards(across) - 1) * width) / 2;
        const top = dot.y + down * distance + ((outwards(down) - 1) * height) / 2;
        const box = { left, top, right: left + width, bottom: top + height, hasStrayed: distance > gap };
        if (reach && Math.abs(down) > 0.9) this.#slideIntoView(box);
        if (!this.#isFree(box)) continue;
        this.claim(box, margin);
        return box;
      }
    }
    return null;
  }

  claim(box, margin = 0) {
    const [firstColumn, lastColumn, firstRow, lastRow] = this.#cells(box, margin);
    for (let row = firstRow; row <= lastRow; row++) {
      this.taken.fill(1, row * this.columns + firstColumn, row * this.columns + lastColumn + 1);
    }
  }

  #slideIntoView(box) {
    const shift = clamp(box.left, 2, this.width - 2 - (box.right - box.left)) - box.left;
    box.left += shift;
    box.right += shift;
  }

  #isFree(box) {
    if (box.left < 0 || box.top < 0 || box.right > this.width || box.bottom > this.height) return false;
    const [firstColumn, lastColumn, firstRow, lastRow] = this.#cells(box, 0);
    for (let row = firstRow; row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) {
        if (this.taken[row * this.columns + column]) return false;
      }
    }
    return true;
  }

  #cells({ left, right, top, bottom }, margin) {
    const column = (x) => Math.floor((clamp(x, 0, this.width) + this.shiftX) / CELL);
    const row = (y) => Math.floor((clamp(y, 0, this.height) + this.shiftY) / CELL);
    return [column(left - margin), column(right + margin), row(top - margin / 2), row(bottom + margin / 2)];
  }
}

/** At -1 and 1 a box lies wholly to that side of its point, and at 0 it is centred. */
const outwards = (direction) => clamp(1.5 * direction, -1, 1);

/** The text on one line, cut with an ellipsis where it is wider than `widest` in the pen's font. */
function fitted(pen, text, widest) {
  const line = text.slice(0, LONGEST_MEASURED).replace(/\s+/g, " ");
  const { width } = pen.measureText(line);
  if (width <= widest) return line;
  // The last word often tells two titles apart, as a year or a size does.
  const lastWord = line.slice(line.lastIndexOf(" "));
  const ending = line.includes(" ") && pen.measureText(lastWord).width < 0.4 * widest ? `…${lastWord}` : "…";
  const letters = Array.from(GRAPHEMES.segment(line), ({ segment }) => segment);
  const cutAt = (length) => letters.slice(0, length).join("").trimEnd() + ending;
  let length = Math.floor((letters.length * (widest - pen.measureText(ending).width)) / width);
  while (length > 1 && pen.measureText(cutAt(length)).width > widest) length--;
  return cutAt(length);
}

const GRAPHEMES = new Intl.Segmenter();
