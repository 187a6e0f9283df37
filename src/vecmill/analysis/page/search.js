// Finding keys by name. The rules are those of text/titles.py, which has examples; ids and slips are added here.
"use strict";

const Fit = { AS_TYPED: 0, SAME_LETTERS: 1, SAME_WORDS: 2, WHOLE_WORDS: 3, ID: 4, WORD_STARTS: 5, WORD_PARTS: 6 };
const MOST_SUGGESTIONS = 8;
const SHORT_NUMBER = /^[0-9]{1,2}$/;

class Search {
  #plainSpellings = new Map();
  #entries = null;

  constructor(model) {
    this.model = model;
    this.articles = new Set(model.articles);
    this.numerals = new Map(Object.entries(model.numerals));
  }

  /** Each name in the forms that are compared. They are made when first needed, so that the map comes sooner. */
  get entries() {
    this.#entries ??= this.model.names.map((name, key) => {
      const words = this.plainWords(name);
      const id = this.model.hasTitle(key) ? this.model.keys[key].toLowerCase() : null;
      return { key, name, id, words, letters: words.join(""), lower: name.toLowerCase() };
    });
    return this.#entries;
  }

  /** All keys that fit, the best first. Among equals, titles come before bare ids, and then the more frequent. */
  matches(typed) {
    const words = this.plainWords(typed);
    const query = { typed, words, lower: typed.toLowerCase(), pieces: typed.toLowerCase().split(/\s+/) };
    const spelledOut = words.filter((word) => !SHORT_NUMBER.test(word)); // 2 may stand as II
    const found = [];
    for (const entry of this.entries) {
      let fit = spelledOut.every((word) => entry.letters.includes(word)) ? this.#fit(entry, query) : Infinity;
      if (entry.id === query.lower) fit = Math.min(fit, Fit.ID);
      if (fit === Infinity) continue;
      const isUntitled = this.model.titles !== null && entry.id === null;
      if (isUntitled) fit = Math.max(fit, Fit.ID);
      found.push({ key: entry.key, fit, isRespelled: !hasAsSpelled(entry, query) });
    }
    return found.sort((a, b) => a.fit - b.fit || a.isRespelled - b.isRespelled).map(({ key }) => key);
  }

  /** For a query without matches: names that fit but for a slip or two, and then its words one by one. */
  suggestions(typed) {
    const words = this.plainWords(typed);
    const slipCounters = words.map(slipCounter);
    const near = [];
    for (const entry of words.length ? this.entries : []) {
      const slips = slipCounters.reduce((sum, fewestSlips) => sum + fewestSlips(entry.words), 0);
      if (slips < Infinity) near.push({ key: entry.key, slips, isLonger: entry.words.length > words.length });
    }
    near.sort((a, b) => a.slips - b.slips || a.isLonger - b.isLonger);
    const alone = words.flatMap((word) => this.entries.find((entry) => entry.letters === word)?.key ?? []);
    return [...new Set([...near.map(({ key }) => key), ...alone])].slice(0, MOST_SUGGESTIONS);
  }

  plainWords(text) {
    let plain = "";
    for (const character of text) plain += this.#plainSpellings.get(character) ?? this.#learn(character);
    return plain.split(" ").filter(Boolean);
  }

  #learn(character) {
    const respellings = this.model.respellings;
    const parts = character in respellings ? character : character.normalize("NFKD").toLowerCase();
    const plain = Array.from(parts, (part) => respellings[part] ?? plainSpelling(part)).join("");
    this.#plainSpellings.set(character, plain);
    return plain;
  }

  #fit(entry, query) {
    const { words } = query;
    const main = entry.name.split(" (", 1)[0];
    if (query.typed === entry.name || query.typed === main) return Fit.AS_TYPED;
    if (!words.length) return hasAsSpelled(entry, query) ? Fit.WORD_PARTS : Infinity;

    const mainWords = main === entry.name ? entry.words : this.plainWords(main);
    if ([entry.letters, mainWords.join("")].includes(words.join(""))) return Fit.SAME_LETTERS;

    const forms = [...entry.words];
    entry.words.slice(1).forEach((word, before) => {
      forms.push(entry.words[before] + word);
      if (this.numerals.has(word)) forms.push(this.numerals.get(word));
    });
    const partial = words.filter((word) => !forms.includes(word));
    if (!partial.length) {
      const isSame = [entry.words, mainWords].some((own) => this.#essence(own) === this.#essence(words));
      return isSame ? Fit.SAME_WORDS : Fit.WHOLE_WORDS;
    }
    if (partial.some((word) => SHORT_NUMBER.test(word) && !mainWords.join(" ").includes(word))) return Infinity;
    if (partial.every((word) => forms.some((form) => form.startsWith(word)))) return Fit.WORD_STARTS;
    return partial.every((word) => entry.words.join(" ").includes(word)) ? Fit.WORD_PARTS : Infinity;
  }

  /** Words without their order and their articles. */
  #essence(words) {
    return words
      .filter((word) => !this.articles.has(word))
      .sort()
      .join(" ");
  }
}

function plainSpelling(character) {
  if (/[\p{Mn}\p{Me}]/u.test(character)) return "";
  if (/\p{S}/u.test(character)) return ` ${character} `;
  return /[\p{L}\p{M}\p{N}]/u.test(character) ? character : " ";
}

const hasAsSpelled = (entry, query) => query.pieces.every((piece) => entry.lower.includes(piece));

/** Gives a function: the fewest slips between `typed` and any of some words, or Infinity if those are too many. */
function slipCounter(typed) {
  const isNumber = /^\d+$/.test(typed);
  const allowed = isNumber || typed.length < 3 ? 0 : typed.length < 7 ? 1 : 2;
  return (words) => {
    const alike = words.filter((word) => Math.abs(word.length - typed.length) <= allowed);
    const fewest = Math.min(...alike.map((word) => slipsBetween(typed, word, allowed)));
    return fewest <= allowed ? fewest : Infinity;
  };
}

/** Letters added, lost, changed or swapped. It gives up beyond `allowed`. */
function slipsBetween(a, b, allowed) {
  if (a === b) return 0;
  if (!allowed) return Infinity;
  let same = 0;
  while (a[same] === b[same]) same++;
  const after = (inA, inB) => slipsBetween(a.slice(same + inA), b.slice(same + inB), allowed - 1);
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same];
  return 1 + Math.min(after(1, 0), after(0, 1), after(1, 1), isSwap ? after(2, 2) : Infinity);
}
