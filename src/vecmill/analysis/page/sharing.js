// Taking things away: neighbours as a table, and the view as a picture.
"use strict";

const PICTURE_SCALE = 2;
const CAPTION = { margin: 12, lineHeight: 20, gap: 18 };

/** With tabs, which a spreadsheet pastes into cells. The columns are those of `vecmill similar --all`. */
function neighbourTable(model, key) {
  const formula = new RegExp(model.formula, "g");
  const cell = (text) => text.replace(/[\t\r\n]+/g, " ").replace(formula, "'");
  const rows = model.nearest(key).map((other, place) => {
    const row = [cell(model.keys[key]), place + 1, cell(model.keys[other.key]), other.cosine];
    return model.titles ? [...row, cell(model.titles[other.key] ?? "")] : row;
  });
  const headings = ["key", "rank", "neighbour", "similarity", ...(model.titles ? ["label"] : [])];
  return [headings, ...rows].map((row) => `${row.join("\t")}\n`).join("");
}

/** Returns whether it worked. navigator.clipboard is missing from a page that is served without HTTPS. */
function copyText(text) {
  const focused = document.activeElement;
  const holder = Object.assign(element("textarea"), { value: text, readOnly: true });
  holder.style.position = "fixed";
  document.body.append(holder);
  holder.select();
  const isCopied = document.execCommand("copy");
  holder.remove();
  focused?.focus();
  return isCopied;
}

/** The map as it is on the screen, above its title and what its colours mean. */
function savePicture(model, camera, place) {
  const canvas = element("canvas");
  const pen = canvas.getContext("2d");
  const theme = currentTheme(model);
  const subject = place.key === null ? model.title : `${model.title}: nearest to ${model.names[place.key]}`;
  const entries = model.groups.map(({ name }, group) => ({ text: `● ${name}`, colour: theme.groups[group] }));
  const caption = flowed(pen, [{ text: subject, colour: theme.ink }, ...entries], camera.width);
  const height = camera.height + caption.at(-1).y + CAPTION.margin;

  canvas.width = PICTURE_SCALE * camera.width;
  canvas.height = PICTURE_SCALE * height;
  pen.scale(PICTURE_SCALE, PICTURE_SCALE);
  new Painter(model).draw(pen, camera, place, []);
  pen.fillStyle = theme.paper;
  pen.fillRect(0, camera.height, camera.width, height);
  Object.assign(pen, { font: Style.PLAIN.font, textAlign: "left", textBaseline: "alphabetic" });
  for (const { text, colour, x, y } of caption) {
    pen.fillStyle = colour;
    pen.fillText(text, x, camera.height + y);
  }
  const name = [model.title, model.names[place.key]].filter(Boolean).join(" ");
  Object.assign(element("a"), { href: canvas.toDataURL(), download: `${name.slice(0, 100)}.png` }).click();
}

/** The entries with places, set like words in lines. */
function flowed(pen, entries, width) {
  pen.font = Style.PLAIN.font;
  let [x, y] = [CAPTION.margin, CAPTION.lineHeight];
  return entries.map((entry) => {
    const text = fitted(pen, entry.text, width - 2 * CAPTION.margin);
    const length = pen.measureText(text).width;
    if (x + length > width - CAPTION.margin) [x, y] = [CAPTION.margin, y + CAPTION.lineHeight];
    const placed = { ...entry, text, x, y };
    x += length + CAPTION.gap;
    return placed;
  });
}
