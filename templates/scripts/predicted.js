// The page of predict: its images, sorted and filtered.
const { answers } = items;
const marks = Object.entries(answers.marks).map(([name, places]) => [name, new Set(places)]);
const marksOf = (place) => marks.filter(([, places]) => places.has(place)).map(([name]) => name);

const columns = csvColumns(answers);
for (const [name, places] of marks) columns[name] = (place) => places.has(place);

function itemOf(place) {
  const marked = marksOf(place);
  return { ...itemAt(place, answers), marked, facts: marked.length ? [["Marked as", marked.join(" and ")]] : [] };
}

function drawCard(item) {
  const badges = item.marked.map((name) => element("b", "badge", name));
  return { className: badges.length ? "marked" : "", parts: [...badges, scoreBars(item)] };
}

const orders = { file: everyPlace, surest: answers.surest, "least-sure": answers.surest.toReversed() };

// Each filter that is on, as the words that name it and a test of the place.
function filtersFor(label, mark, name) {
  const filters = [];
  const add = (words, accepts) => filters.push({ words, accepts });
  if (label) add(`predicted ${classNames[label]}`, (place) => answers.predicted[place] === Number(label));
  if (mark === "none") add("with no mark", (place) => marksOf(place).length === 0);
  else if (mark) add(`marked ${mark}`, (place) => marksOf(place).includes(mark));
  if (name)
    add(`with “${name}” in their name`, (place) => items.ids.texts[place].toLowerCase().includes(name.toLowerCase()));
  return filters;
}

for (const container of all("#predicted")) {
  const list = new ItemList(container, { first: container.querySelector(".cards").children.length, drawCard });
  watchView(["order", "class", "mark", "name"], (order, ...choices) => {
    const filters = filtersFor(...choices);
    const places = orders[order].filter((place) => filters.every(({ accepts }) => accepts(place)));
    const filter = filters.length ? `Only those ${filters.map(({ words }) => words).join(", ")}` : "";
    const listsAll = items.total === everyPlace.length;
    const unfilteredTotal = filters.length ? null : items.total;
    list.show({
      name: "chosen-predictions",
      places,
      itemOf,
      columns,
      filter,
      total: listsAll ? places.length : unfilteredTotal,
    });
  });
}
