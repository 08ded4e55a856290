// The items that report/item_data.py put in the page. An item is known by its place in those columns.
const items = JSON.parse(byId("items-data").textContent);
const classNames = items.classes.texts;
const everyPlace = [...items.ids.texts.keys()];

function pairsOf(numbers) {
  return Array.from({ length: numbers.length / 2 }, (_, index) => numbers.slice(2 * index, 2 * index + 2));
}

// (class, millionths): the likeliest classes if the page has them, else the predicted one; and always the actual one.
function scoresOf(place, answers) {
  if (!answers.confidence) return [];
  const scores = pairsOf(answers.top?.[place] ?? [answers.predicted[place], answers.confidence[place]]);
  const truth = answers.truth?.[place];
  const isMissing = truth !== undefined && !scores.some(([label]) => label === items.actual[place]);
  return isMissing ? [...scores, [items.actual[place], truth]] : scores;
}

// One item with one model's answer for it, as a card and the large view take it.
function itemAt(place, answers) {
  const columns = (items.columns ?? []).map(([name, values]) => [name, values[place]]);
  return {
    place,
    id: items.ids.texts[place],
    actual: classNames[items.actual?.[place]],
    predicted: classNames[answers.predicted[place]],
    confidence: answers.confidence?.[place],
    truth: answers.truth?.[place],
    scores: scoresOf(place, answers).map(([label, share]) => [classNames[label], share]),
    facts: columns.filter(([, value]) => value),
    tile: tileOf(items.pictures[place]),
    seen: items.seen,
  };
}

function tileOf(picture, columns = items.sheetColumns) {
  if (picture === undefined) return null;
  const inSheet = picture % columns ** 2;
  return { sheet: Math.floor(picture / columns ** 2), x: inSheet % columns, y: Math.floor(inSheet / columns) };
}

function tileElement({ sheet, x, y }) {
  const tile = element("span", `tile sheet${sheet}`);
  tile.style.cssText = `--x:${x};--y:${y}`;
  return tile;
}

function scoreBars(item) {
  const bars = item.scores.map(([name, share]) => {
    const own = name === item.predicted ? "own" : "";
    const label = element("span", "", ...breakable(name));
    const bar = element("span", own, label, element("span", "", formatMillionths(share)));
    bar.style.setProperty("--share", `${share / 1e4}%`);
    return bar;
  });
  return element("span", "standing", ...bars);
}

// Text is quoted and guarded from spreadsheets, as in the run's own tables.
function csvText(column) {
  const guarded = new Set(column.guarded);
  return (index) => `"${guarded.has(index) ? "'" : ""}${(column.texts[index] ?? "").replaceAll('"', '""')}"`;
}

const csvId = csvText(items.ids);
const csvClass = csvText(items.classes);

// The columns of a download: for each header, a function of the place.
function csvColumns(answers) {
  const columns = { id: csvId };
  if (items.actual) columns.actual = (place) => csvClass(items.actual[place]);
  columns.predicted = (place) => csvClass(answers.predicted[place]);
  if (answers.confidence) columns.confidence = (place) => answers.confidence[place] / 1e6;
  if (answers.truth) columns.p_actual = (place) => (answers.truth[place] ?? answers.confidence[place]) / 1e6;
  return columns;
}

function downloadCsv(name, places, columns) {
  const rows = places.map((place) => Object.values(columns).map((cell) => cell(place)));
  const lines = [Object.keys(columns), ...rows].map((cells) => `${cells.join(",")}\n`);
  // By this mark, Excel knows UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
