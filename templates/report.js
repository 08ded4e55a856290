const items = JSON.parse(byId("items").textContent);
const ITEMS_AT_ONCE = 2000;
const GRID = 21;
const percent = (tenThousandths) => `${(tenThousandths / 100).toFixed(1)}%`;
const heatmapCells = all(".heatmap button");

function itemElement(row, right) {
  const picture = items.pictures[row];
  const item = element("li", picture === undefined ? "" : `card ${right ? "right" : "wrong"}`);
  item.dataset.id = items.ids[row];
  if (picture !== undefined) {
    const perSheet = items.columns ** 2;
    const tile = element("span", `tile sheet${Math.floor(picture / perSheet)}`);
    tile.style.cssText = `--x:${picture % items.columns};--y:${Math.floor((picture % perSheet) / items.columns)}`;
    item.append(Object.assign(tile, { role: "img", ariaLabel: "Test image" }));
  }
  item.append(element("span", "", items.ids[row]));
  if (items.confidence) {
    item.append(element("span", "odds", `${percent(items.confidence[row])} sure`));
    if (!right) item.append(element("span", "odds", `actual ${percent(items.truth[row])}`));
  }
  return item;
}

function showCell(actual, predicted) {
  const cell = actual * items.classes.length + predicted;
  const rows = [...items.cells.keys()].filter((row) => items.cells[row] === cell);
  const lacksPicture = (row) => items.pictures[row] === undefined;
  rows.sort((a, b) => lacksPicture(a) - lacksPicture(b) || items.confidence?.[b] - items.confidence?.[a] || a - b);
  const total = items.totals?.[cell] ?? rows.length;
  const count = (number) => number.toLocaleString("en");
  const size = items.totals && !total ? "none listed" : `${count(total)} ${total === 1 ? "item" : "items"}`;
  byId("cell-title").textContent =
    `Actual ${items.classes[actual]}, predicted ${items.classes[predicted]}: ${size}` +
    (total > rows.length ? `, ${count(rows.length)} of them listed` : "");
  byId("cell-actual").value = actual;
  byId("cell-predicted").value = predicted;
  for (const button of heatmapCells) button.ariaPressed = button.dataset.cell === `${actual},${predicted}`;
  const [pictured, plain, more] = ["cell-pictured", "cell-plain", "cell-more"].map(byId);
  pictured.replaceChildren();
  plain.replaceChildren();
  more.onclick = () => {
    for (const row of rows.splice(0, ITEMS_AT_ONCE)) {
      (lacksPicture(row) ? plain : pictured).append(itemElement(row, actual === predicted));
    }
    more.hidden = !rows.length;
  };
  more.onclick();
  more.parentElement.scrollTop = 0;
}

const cellOf = (source) => source.dataset.cell.split(",").map(Number);

for (const source of all("[data-cell]")) {
  source.onclick = (event) => {
    event.preventDefault();
    showCell(...cellOf(source));
    // From the heatmap, only far enough to show the first items, so that the next cell is still at hand.
    const below = byId("cell").getBoundingClientRect().top + 260 - innerHeight;
    if (source.tagName === "A") byId("cell").scrollIntoView();
    else if (below > 0) scrollBy({ top: below, behavior: "smooth" });
  };
}

for (const select of all("#cell select")) {
  select.onchange = () => showCell(Number(byId("cell-actual").value), Number(byId("cell-predicted").value));
}

// The heatmap is one stop for the Tab key, and the arrow keys move within it.
heatmapCells.forEach((button, index) => {
  const side = Math.sqrt(heatmapCells.length);
  const column = index % side;
  const [actual, predicted] = cellOf(button).map((label) => items.classes[label]);
  button.title = `Actual ${actual}, predicted ${predicted}`;
  button.tabIndex = index ? -1 : 0;
  button.onfocus = () => heatmapCells.forEach((other) => (other.tabIndex = other === button ? 0 : -1));
  button.onkeydown = (event) => {
    const steps = {
      ArrowLeft: column ? -1 : 0,
      ArrowRight: column < side - 1 ? 1 : 0,
      ArrowUp: -side,
      ArrowDown: side,
      Home: -column,
      End: side - 1 - column,
    };
    if (!(event.key in steps)) return;
    event.preventDefault();
    heatmapCells[index + steps[event.key]]?.focus();
  };
});

byId("class-filter")?.addEventListener("change", ({ target: { value } }) => {
  for (const grid of all("#predictions .cards")) {
    let shown = 0;
    for (const card of grid.children) card.hidden = (value !== "" && card.dataset.label !== value) || shown++ >= GRID;
    grid.nextElementSibling.hidden = shown > 0;
  }
});

showCell(...cellOf(document.querySelector(".confusions [data-cell]") ?? heatmapCells[0]));
