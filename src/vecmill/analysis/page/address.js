// The place that the address holds, as in map.html#key=paris&view=0.31,0.72,8.
//
// A place is { key, group, view }, each of which may be null. Without a view, whatever is open is fitted to the
// screen, so a link that is sent from a desktop also suits a phone.
"use strict";

const NOWHERE = { key: null, group: null, view: null };
const SETTLING_MILLISECONDS = 150; // browsers refuse a change of address for every frame of a drag

class Address {
  #timer = null;
  #unwritten = null;

  constructor(model) {
    this.model = model;
  }

  /** The place, and as `absent` any key that the address names and the page lacks. */
  read() {
    this.#forgetUnwritten();
    const fields = new URLSearchParams(location.hash.slice(1));
    const key = this.model.keys.indexOf(fields.get("key"));
    const group = this.model.groups.findIndex(({ name }) => name === fields.get("colour"));
    const [x, y, zoom] = (fields.get("view") ?? "").split(",").map(parseFloat);
    const place = {
      key: key < 0 ? null : key,
      group: group < 0 || key >= 0 ? null : group,
      view: [x, y, zoom].every(Number.isFinite) ? bounded({ x, y, zoom }) : null,
    };
    return { place, absent: key < 0 ? fields.get("key") : null };
  }

  /** A step that Back will undo. */
  push(place) {
    this.#writeUnwritten();
    if (this.#urlOf(place) !== location.href) history.pushState(null, "", this.#urlOf(place));
  }

  /** A move within the present step. */
  replace(place) {
    this.#forgetUnwritten();
    this.#unwritten = place;
    this.#timer = setTimeout(() => this.#writeUnwritten(), SETTLING_MILLISECONDS);
  }

  #writeUnwritten() {
    if (this.#unwritten) history.replaceState(null, "", this.#urlOf(this.#unwritten));
    this.#forgetUnwritten();
  }

  #forgetUnwritten() {
    clearTimeout(this.#timer);
    this.#unwritten = null;
  }

  #urlOf({ key, group, view }) {
    const fields = new URLSearchParams();
    if (key !== null) fields.set("key", this.model.keys[key]);
    if (group !== null) fields.set("colour", this.model.groups[group].name);
    if (view) fields.set("view", [view.x.toFixed(5), view.y.toFixed(5), view.zoom.toPrecision(4)].map(Number));
    const url = new URL(location.href);
    url.hash = fields.toString().replaceAll("%2C", ",");
    return url.href;
  }
}
