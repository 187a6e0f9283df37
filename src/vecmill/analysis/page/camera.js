// Which part of the map is on the screen. D3 turns the mouse, the wheel and fingers into moves.
//
// The map is a square from 0 to 1, stretched to fill the canvas. A view is the point in the middle and a zoom,
// { x, y, zoom }, so it shows the same keys on any screen.
"use strict";

const WHOLE_MAP = { x: 0.5, y: 0.5, zoom: 1 };
const [LEAST_ZOOM, MOST_ZOOM] = [0.5, 400];
const LESS_MOTION = matchMedia("(prefers-reduced-motion: reduce)");

class Camera {
  /** Where it is, or is on its way to. */
  view = WHOLE_MAP;
  isFlying = false;
  #transform = d3.zoomIdentity;

  /** `onChange` hears of every frame of a move, and `onMoved` of those that the user's hand made. */
  constructor(canvas, controls, { onChange, onMoved }) {
    Object.assign(this, { canvas, controls });
    this.measure();
    this.selection = d3.select(canvas);
    this.gestures = d3
      .zoom()
      .scaleExtent([LEAST_ZOOM, MOST_ZOOM])
      .clickDistance(4)
      .wheelDelta(wheelDelta)
      .constrain((transform) => this.#transformOf(bounded(this.#viewOf(transform))))
      .on("zoom", ({ transform, sourceEvent }) => {
        this.#transform = transform;
        if (sourceEvent && !this.isFlying) {
          this.view = this.#viewOf(transform);
          onMoved();
        }
        onChange();
      });
    // A gesture stops a flight. It must not do so halfway, with the open key out of sight.
    for (const type of ["wheel", "mousedown", "touchstart"]) {
      canvas.addEventListener(type, () => this.isFlying && this.moveTo(this.view), { passive: true });
    }
    this.selection.call(this.gestures);
  }

  /** The whole map is drawn within a frame, which leaves room for labels and for the controls. */
  measure() {
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
    const margin = Math.min(this.width, this.height) / 16;
    const right = this.controls.offsetLeft - margin / 2;
    this.frame = {
      left: margin,
      top: margin,
      width: Math.max(right - margin, 1),
      height: Math.max(this.height - 2 * margin, 1),
    };
  }

  onScreen(x, y) {
    const { frame } = this;
    const { k, x: shiftX, y: shiftY } = this.#transform;
    return { x: k * (frame.left + x * frame.width) + shiftX, y: k * (frame.top + y * frame.height) + shiftY };
  }

  /** The view that holds all these points, no closer than `mostZoom`. */
  viewOf(xs, ys, mostZoom) {
    const [[left, right], [top, bottom]] = [xs, ys].map(extentOf);
    const zoom = Math.min(0.85 / Math.max(right - left, bottom - top), mostZoom);
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
  }

  panned(right, down) {
    const { x, y, zoom } = this.view;
    return bounded({ x: x + right / (zoom * this.frame.width), y: y + down / (zoom * this.frame.height), zoom });
  }

  zoomed(factor) {
    return bounded({ ...this.view, zoom: this.view.zoom * factor });
  }

  moveTo(view, milliseconds = 0) {
    this.view = view;
    this.selection.interrupt();
    if (!milliseconds || LESS_MOTION.matches) {
      this.selection.call(this.gestures.transform, this.#transformOf(view));
      return;
    }
    this.isFlying = true;
    this.selection
      .transition()
      .duration(milliseconds)
      .on("end interrupt cancel", () => (this.isFlying = false))
      .call(this.gestures.transform, this.#transformOf(view));
  }

  #transformOf({ x, y, zoom }) {
    const { left, top, width, height } = this.frame;
    return d3.zoomIdentity
      .translate(left + width / 2, top + height / 2)
      .scale(zoom)
      .translate(-left - x * width, -top - y * height);
  }

  #viewOf(transform) {
    const { left, top, width, height } = this.frame;
    const [x, y] = transform.invert([left + width / 2, top + height / 2]);
    return { x: (x - left) / width, y: (y - top) / height, zoom: transform.k };
  }
}

/** The map cannot be lost off the screen. */
function bounded({ x, y, zoom }) {
  return { x: clamp(x, -0.1, 1.1), y: clamp(y, -0.1, 1.1), zoom: clamp(zoom, LEAST_ZOOM, MOST_ZOOM) };
}

function extentOf(values) {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** In doublings of the zoom. A notch is about 100 pixels or 3 lines, and a pinch on a touchpad comes with Ctrl. */
function wheelDelta({ deltaY, deltaMode, ctrlKey }) {
  const pixels = deltaY * [1, 33, 400][deltaMode];
  return clamp((-pixels / 250) * (ctrlKey ? 4 : 1), -3, 3);
}
