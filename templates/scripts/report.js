// A run's report: the heatmap's cells, the grids, and the other pictures.
const { answers, totals } = items;
const GRID = 21;
const surestFirst = answers.surest ?? everyPlace;
const isWrong = (place) => items.actual[place] !== answers.predicted[place];
const itemOf = (place) => itemAt(place, answers);
const columns = csvColumns(answers);

const heatmapCells = all(".heatmap button");
const cellList = new ItemList(byId("cell"), { first: 200 });

function cellTitle(actual, predicted) {
  const words = { any: "any class", wrong: "another class" };
  return `Actual ${words[actual] ?? classNames[actual]}, predicted ${words[predicted] ?? classNames[predicted]}`;
}

// `actual` and `predicted` are a class's number or "any"; `predicted` may also be "wrong".
function showCell(actual, predicted, slice) {
  const inSlice = slice ? new Set(items.slices[slice]) : null;
  const hasActual = (place) => actual === "any" || items.actual[place] === Number(actual);
  const hasPredicted =
    { any: () => true, wrong: isWrong }[predicted] ?? ((place) => answers.predicted[place] === Number(predicted));
  const places = surestFirst.filter(
    (place) => hasActual(place) && hasPredicted(place) && (inSlice?.has(place) ?? true),
  );
  const cell = actual * classNames.length + Number(predicted);
  // A page that lists only some items knows the totals of whole cells alone.
  const knownTotal = slice ? undefined : totals?.cells[cell];
  const total = totals ? (knownTotal ?? null) : places.length;
  cellList.show({ name: "items", places, itemOf, columns, total });
  const where = slice ? `, where ${slice.replace("=", " is ")}` : "";
  const size = total === null ? "" : `: ${formatCount(total)} ${total === 1 ? "item" : "items"}`;
  byId("cell-title").textContent = cellTitle(actual, predicted) + where + size;
  byId("cell-pointer").textContent = `↓ See them. ${byId("cell-title").textContent}`;
  byId("cell").querySelector(".scroll").scrollTop = 0;
  for (const each of heatmapCells) each.ariaPressed = each.dataset.cell === `${actual},${predicted}`;
}

watchView(["actual", "predicted", "slice"], showCell);

// Choosing a cell never scrolls the page, or another cell would come under the pointer.
for (const each of heatmapCells) {
  const [actual, predicted] = each.dataset.cell.split(",");
  each.title = cellTitle(actual, predicted);
  each.onclick = () => changeView({ place: "confusion", actual, predicted, slice: "" });
}
useArrowKeys(document.querySelector(".heatmap"));

const gridOrders = {
  alike: () => items.alike,
  sample: () => [...new Set([...items.sample, ...everyPlace])],
  mistakes: () => surestFirst.filter(isWrong),
  unsure: () => surestFirst.toReversed(),
};

for (const grid of all("[data-grid]")) {
  const name = grid.dataset.grid;
  const list = new ItemList(grid, { first: GRID });
  const order = gridOrders[name]();
  watchView(["class"], (label) => {
    const places = label ? order.filter((place) => items.actual[place] === Number(label)) : order;
    const total = label ? totals?.[name][label] : totals?.[name].reduce((sum, count) => sum + count);
    list.show({ name, places, itemOf, columns, total, filter: label && `Only the actual class ${classNames[label]}` });
  });
}

for (const strip of all(".strip")) {
  openLarge(all(".tile", strip), (tile) => itemOf(Number(tile.dataset.place)));
  useArrowKeys(strip);
}

for (const gallery of all(".samples, .twins, .suspects")) {
  const seen = "original" in gallery.dataset ? items.seen : null;
  openLarge(all("img", gallery), (image) => ({ id: image.alt, image, seen, facts: [] }));
  useArrowKeys(gallery);
}
