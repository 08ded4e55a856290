// A list of items, as `item_list` in parts.html lays it out: cards, their total, a way to the rest, and a download.
const MOST_AT_ONCE = 2000;

// As `card` in parts.html draws it for readers without JavaScript.
function judgedCard(item) {
  const isRight = item.actual === item.predicted;
  const mark = element("b", "mark", isRight ? "✓" : "✗");
  const parts = [
    element("span", "actual", ...breakable(item.actual)),
    element("span", "guess", mark, " ", element("span", "name", ...breakable(item.predicted))),
  ];
  if (item.confidence !== undefined) parts.push(element("span", "odds", `${formatMillionths(item.confidence)} sure`));
  if (item.truth !== undefined)
    parts.push(element("span", "odds", `${formatMillionths(item.truth)} for ${item.actual}`));
  return { className: isRight ? "right" : "wrong", parts };
}

class ItemList {
  constructor(container, { first, drawCard = judgedCard }) {
    Object.assign(this, { first, drawCard });
    this.cards = container.querySelector(".cards");
    this.status = container.querySelector(".status");
    this.more = container.querySelector(".more");
    this.download = container.querySelector(".download");
    this.more.onclick = () => this.showMore();
    this.download.onclick = () => downloadCsv(this.name, this.places, this.columns);
    useArrowKeys(this.cards);
  }

  // `total` counts the items that the page has no room to list too, and is null if it is unknown.
  // `filter` says in words which items were picked, so that a printed page tells too.
  show({ name, places, itemOf, columns, total = places.length, filter = "" }) {
    Object.assign(this, { name, places, itemOf, columns, total, filter });
    this.cards.replaceChildren();
    this.growTo(this.first);
  }

  get length() {
    return this.places.length;
  }

  itemAt(index) {
    return this.itemOf(this.places[index]);
  }

  buttonAt(index) {
    this.growTo(Math.min(index + 1, this.cards.children.length + MOST_AT_ONCE));
    return this.cards.children[index]?.firstChild;
  }

  get nextCount() {
    const shown = this.cards.children.length;
    return Math.min(4 * shown, MOST_AT_ONCE, this.length - shown);
  }

  showMore() {
    const shown = this.cards.children.length;
    this.growTo(shown + this.nextCount);
    this.buttonAt(shown).focus({ preventScroll: true });
  }

  growTo(count) {
    for (let index = this.cards.children.length; index < Math.min(count, this.length); index++) {
      this.cards.append(this.card(index));
    }
    setTabStop(this.cards);
    this.status.replaceChildren(this.filter ? element("b", "", `${this.filter}. `) : "", this.describe());
    this.more.hidden = this.nextCount === 0;
    this.more.textContent = `Show ${formatCount(this.nextCount)} more`;
    this.download.hidden = this.length === 0;
  }

  describe() {
    const shown = this.cards.children.length;
    const total = this.total ?? this.length;
    const noun = total === 1 ? "item" : "items";
    const counted = `${this.total === null ? "at least " : ""}${formatCount(total)} ${noun}`;
    const sentences = [
      shown < total || this.total === null ? `Showing ${formatCount(shown)} of ${counted}.` : `${counted}.`,
    ];
    if (this.total !== this.length)
      sentences.push(`The page lists ${formatCount(this.length)}, and predictions.csv has all.`);
    const unpictured = this.places.slice(0, shown).filter((place) => !(place in items.pictures)).length;
    if (unpictured && Object.keys(items.pictures).length)
      sentences.push(`${formatCount(unpictured)} of those shown have no image in this page.`);
    return sentences.join(" ");
  }

  card(index) {
    const item = this.itemAt(index);
    const { className, parts } = this.drawCard(item);
    const opener = button(
      "opener",
      item.tile && tileElement(item.tile),
      ...parts,
      element("span", "id", ...breakable(item.id)),
    );
    opener.onclick = () => openViewer(this, index);
    const card = element("li", `card ${className}`, opener);
    card.dataset.id = item.id;
    return card;
  }
}
