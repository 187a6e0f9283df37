// The lists beside the map: matches, neighbours, the keys of a colour, and the legend.
"use strict";

const ROWS_AT_ONCE = 30;

class Panel {
  #waiting = []; // rows that "Show more" will add

  constructor(model) {
    this.model = model;
    const { noun, nearness, colour, scope } = model.captions;
    byId("title").textContent = byId("title").title = model.title;
    byId("search").placeholder = `Search ${counted(model.keys.length, noun)}`;
    byId("meaning").textContent = `${nearness} ${colour}`;
    byId("scope").textContent = scope;
    const groups = model.groups.map(({ name }, group) => ({ name, group, size: model.members(group).length }));
    const rows = groups
      .filter(({ size }) => size)
      .map(({ name, group, size }) => this.#row({ group }, group, name, counted(size, noun)));
    byId("legend").replaceChildren(...rows);
  }

  showNothing() {
    byId("answer").hidden = true;
    this.#bringIntoSight(false);
  }

  showKey(key) {
    const { model } = this;
    const { noun, numbers } = model.captions;
    const nearest = model.nearest(key);
    const facts = [
      model.hasTitle(key) && `Id ${model.keys[key]}`,
      model.counts && `Seen ${counted(model.counts[key], "time")}`,
      model.isColouredByLabels && `Label: ${model.groups[model.groupOf[key]].name}`,
      !nearest.length && `No ${noun} is near it`,
    ];
    const hasHollowDots = [key, ...model.neighbours[key]].some((each) => !model.isLaidOut(each));
    const hollow = ` A hollow dot was not laid out: it stands beside the nearest ${noun} that was.`;
    this.#show({
      heading: `Nearest to ${model.names[key]}`,
      detail: facts.filter(Boolean).join(" · "),
      rows: nearest,
      atOnce: Infinity,
      footnote: numbers + (hasHollowDots ? hollow : ""),
      canCopy: nearest.length > 0,
    });
  }

  showGroup(group) {
    const members = this.model.members(group);
    this.#show({
      heading: this.model.groups[group].name,
      detail: `${counted(members.length, this.model.captions.noun)} on the map`,
      rows: members.map((key) => ({ key })),
    });
  }

  showMatches(keys) {
    const rows = keys.map((key) => ({ key }));
    this.#show({ heading: counted(keys.length, "match", "matches"), rows, isMatching: true });
  }

  showAbsent(typed, suggestions, isMatching) {
    this.#show({
      heading: `“${typed}” ${this.model.captions.absent}`,
      detail: suggestions.length ? "Did you mean:" : "",
      rows: suggestions.map((key) => ({ key })),
      isMatching,
    });
  }

  /** Returns the first of the rows that it added. */
  showMore(count = ROWS_AT_ONCE) {
    const rows = this.#waiting.splice(0, count).map(({ key, cosine }) => {
      const row = this.#row({ key }, this.model.groupOf[key], this.model.names[key], cosine ?? this.#note(key));
      row.querySelector(".dot").classList.toggle("hollow", !this.model.isLaidOut(key));
      return row;
    });
    byId("list").append(...rows);
    byId("more").hidden = !this.#waiting.length;
    byId("more").textContent = `Show more (${this.#waiting.length.toLocaleString("en")} left)`;
    return rows[0]?.firstChild;
  }

  #show({ heading, detail = "", rows, atOnce, footnote = "", canCopy = false, isMatching = false }) {
    byId("answer").hidden = false;
    byId("heading").textContent = heading;
    byId("detail").textContent = detail;
    byId("footnote").textContent = footnote;
    byId("copy").hidden = !canCopy;
    byId("list").replaceChildren();
    this.#waiting = rows;
    this.showMore(atOnce);
    this.#bringIntoSight(isMatching);
    announce(heading);
  }

  #bringIntoSight(isMatching) {
    byId("panel").classList.toggle("matching", isMatching);
    byId("about").hidden = byId("training").hidden = isMatching;
    byId("panel").scrollTop = 0;
  }

  /** What tells a key from others of the same name, or else how well it is known. */
  #note(key) {
    if (this.model.hasTitle(key)) return `id ${this.model.keys[key]}`;
    return this.model.counts ? `seen ${this.model.counts[key].toLocaleString("en")}×` : "";
  }

  #row(target, group, name, value) {
    const dot = element("span", "dot");
    dot.style.setProperty("--light", this.model.groups[group].light);
    dot.style.setProperty("--dark", this.model.groups[group].dark);
    const button = element("button");
    Object.assign(button.dataset, target);
    button.append(dot, element("span", "name", name), element("span", "value", value));
    const row = element("li");
    row.append(button);
    return row;
  }
}

let statusTimer;

/** Tell screen readers, and if `isShown`, everyone for a moment. */
function announce(message, isShown = false) {
  const status = byId("status");
  status.textContent = message;
  status.classList.toggle("shown", isShown);
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => status.classList.remove("shown"), 2500);
}
