// What the page can do. It keeps the map, the panel, the search box and the address at one place.
"use strict";

const [FLIGHT_MILLISECONDS, STEP_MILLISECONDS] = [500, 150];
const KEYS_IN_CLOSEST_FIT = 30; // about as many of the map's keys stay in view around an open key

class Explorer {
  place = NOWHERE;
  /** The key that the mouse or the keyboard points at, which gets a ring. */
  pointedAt = null;
  #isDrawPending = false;

  constructor(model) {
    this.model = model;
    this.search = new Search(model);
    this.panel = new Panel(model);
    this.painter = new Painter(model);
    this.address = new Address(model);
    this.camera = new Camera(byId("map"), byId("controls"), {
      onChange: () => this.redraw(),
      onMoved: () => this.#keepView(),
    });
  }

  open(key) {
    this.#goTo({ ...NOWHERE, key });
  }

  openGroup(group) {
    this.#goTo({ ...NOWHERE, group });
  }

  /** Close what is open, and stay here. */
  close() {
    if (!byId("answer").hidden) this.#goTo({ ...NOWHERE, view: this.camera.view });
  }

  showAll() {
    this.#goTo(NOWHERE);
  }

  followAddress(milliseconds = FLIGHT_MILLISECONDS) {
    const { place, absent } = this.address.read();
    this.#show(place, milliseconds);
    if (absent) this.panel.showAbsent(absent, this.search.suggestions(absent), false);
  }

  /** List what fits the search box. Returns the best match, or null. */
  find() {
    const typed = byId("search").value.trim();
    if (!typed) {
      this.showAll();
      return null;
    }
    const matches = this.search.matches(typed);
    if (matches.length) this.panel.showMatches(matches);
    else this.panel.showAbsent(typed, this.search.suggestions(typed), true);
    return matches[0] ?? null;
  }

  pan(right, down) {
    this.#step(this.camera.panned(right, down));
  }

  zoom(factor) {
    this.#step(this.camera.zoomed(factor));
  }

  pointAt(key) {
    if (key === this.pointedAt) return;
    this.pointedAt = key;
    this.redraw();
  }

  resize() {
    this.camera.measure();
    this.camera.moveTo(this.camera.view);
    this.#draw();
  }

  redraw() {
    if (!this.#isDrawPending) requestAnimationFrame(() => this.#draw());
    this.#isDrawPending = true;
  }

  /** Whether the search box holds the name of the open key, rather than a query. */
  get isShowingName() {
    return byId("search").value === this.model.names[this.place.key];
  }

  get isStill() {
    return !this.#isDrawPending && !this.camera.isFlying;
  }

  #goTo(place) {
    this.#show(place, FLIGHT_MILLISECONDS);
    this.address.push(place);
  }

  #show(place, milliseconds) {
    const { model, panel } = this;
    this.place = place;
    this.pointedAt = null;
    byId("tooltip").hidden = true;
    byId("search").value = model.names[place.key] ?? "";
    document.title = place.key === null ? model.title : `${model.names[place.key]} · ${model.title}`;
    if (place.key !== null) panel.showKey(place.key);
    else if (place.group !== null) panel.showGroup(place.group);
    else panel.showNothing();
    this.camera.moveTo(place.view ?? this.#fittedView(place), milliseconds);
  }

  #fittedView({ key, group }) {
    const { model } = this;
    const keys = key !== null ? [key, ...model.neighbours[key]] : group !== null ? model.members(group) : [];
    if (!keys.length) return WHOLE_MAP;
    const mostZoom = Math.max(Math.sqrt(model.laidOut / KEYS_IN_CLOSEST_FIT), 1.5);
    const [xs, ys] = [model.x, model.y].map((axis) => keys.map((each) => axis[each]));
    return this.camera.viewOf(xs, ys, mostZoom);
  }

  #step(view) {
    this.camera.moveTo(view, STEP_MILLISECONDS);
    this.#keepView();
  }

  #keepView() {
    byId("tooltip").hidden = true;
    this.place = { ...this.place, view: this.camera.view };
    this.address.replace(this.place);
  }

  #draw() {
    this.#isDrawPending = false;
    const { camera, painter } = this;
    const { offsetLeft: left, offsetTop: top, offsetWidth, offsetHeight } = byId("controls");
    const canvas = byId("map");
    const pen = canvas.getContext("2d");
    canvas.width = Math.round(camera.width * devicePixelRatio);
    canvas.height = Math.round(camera.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    painter.draw(pen, camera, this.place, [{ left, top, right: left + offsetWidth, bottom: top + offsetHeight }]);
    if (this.pointedAt !== null) painter.drawRing(pen, camera, this.pointedAt);
  }
}
