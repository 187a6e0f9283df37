"use strict";

async function start() {
  const model = await readModel(byId("data"));
  const explorer = new Explorer(model);
  describeTraining(model);
  explorer.followAddress(0);

  listenToSearchBox(explorer);
  listenToPanel(explorer);
  listenToMap(explorer);
  listenToKeyboard(explorer);
  ignoreSecondClicks(explorer);
  addEventListener("popstate", () => explorer.followAddress());
  DARK_MODE.addEventListener("change", () => explorer.redraw());
  new ResizeObserver(() => explorer.resize()).observe(byId("map"));
  window.explorer = explorer;
}

start().catch((error) => {
  byId("meaning").textContent = `The map cannot be shown: this file is damaged, or the browser is too old (${error}).`;
});
