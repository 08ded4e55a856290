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

for (const container of all("#predicted")) {
  const list = new ItemList(container, { first: container.querySelector(".cards").children.length, drawCard });
  watchView(["order", "class", "mark", "name"], (order, label, mark, name) => {
    const filters = [
      [label, `predicted ${classNames[label]}`, (place) => answers.predicted[place] === Number(label)],
      [mark, mark === "none" ? "with no mark" : `marked ${mark}`, (place) => (marksOf(place).join() || "none").includes(mark)],
      [name, `with “${name}” in their name`, (place) => items.ids.texts[place].toLowerCase().includes(name.toLowerCase())],
    ].filter(([value]) => value);
    const places = orders[order].filter((place) => filters.every(([, , accepts]) => accepts(place)));
    const filter = filters.length ? `Only those ${filters.map(([, words]) => words).join(", ")}` : "";
    const total = items.total === everyPlace.length ? places.length : filters.length ? null : items.total;
    list.show({ name: "chosen-predictions", places, itemOf, columns, total, filter });
  });
}
