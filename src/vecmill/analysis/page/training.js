// The folded details: the model's size, its loss in each epoch, and its settings.
"use strict";

const CHART = { left: 42, top: 10, width: 230, height: 76 };

function describeTraining({ captions, loss, settings }) {
  byId("model").textContent = `${captions.model}.`;
  if (loss.length > 1) drawLoss(loss);
  else byId("chart").remove();
  const facts = { ...(loss.length && { "last loss": loss.at(-1).toFixed(3) }), ...settings };
  for (const [name, value] of Object.entries(facts)) {
    const row = byId("settings").insertRow();
    row.append(element("td", "", name.replaceAll("_", " ")), element("td", "", value));
  }
}

function drawLoss(loss) {
  const [lowest, highest] = extentOf(loss);
  const points = loss.map((value, epoch) => [
    CHART.left + (CHART.width * epoch) / (loss.length - 1),
    CHART.top + (CHART.height * (highest - value)) / (highest - lowest || 1),
  ]);
  byId("loss").setAttribute("points", points.join(" "));
  byId("highest").textContent = highest.toFixed(2);
  byId("lowest").textContent = lowest.toFixed(2);
  byId("epochs").textContent = `loss in epochs 1 to ${loss.length}`;
}
