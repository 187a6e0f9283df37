// The data that contents.py wrote. Throughout the page, a key is its number in `model.keys`.
"use strict";

async function readModel(element) {
  const text = atob(JSON.parse(element.textContent));
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Model(await new Response(json).json());
}

class Model {
  constructor(contents) {
    Object.assign(this, contents);
    this.names = this.keys.map((id, key) => this.titles?.[key] ?? id);
  }

  hasTitle(key) {
    return Boolean(this.titles?.[key]);
  }

  /** The other keys are on the map only while they, or a key that lists them, are open. */
  isLaidOut(key) {
    return key < this.laidOut;
  }

  /** The keys of one colour that are on the map. */
  members(group) {
    return range(this.laidOut).filter((key) => this.groupOf[key] === group);
  }

  /** A key's neighbours, the best first, with their cosines as text. */
  nearest(key) {
    return this.neighbours[key].map((other, rank) => ({
      key: other,
      cosine: (this.hundredths[key][rank] / 100).toFixed(2),
    }));
  }
}

const range = (length) => Array.from({ length }, (_, number) => number);
const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));
const counted = (count, noun, nouns = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : nouns}`;
const byId = (id) => document.getElementById(id);

/** Users' text enters the page only as `textContent`, so it stays text. */
const element = (tag, className = "", textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });
