// The large view of one item. It steps through a series: { length, itemAt(index), buttonAt(index) }.
const viewer = byId("viewer");
const viewed = { series: null, index: 0 };

// Each fills one part of the large view, and gives null for an item that it has nothing to say about.
const viewerParts = [answerPart, scoresPart, neighboursPart, factsPart];

function openViewer(series, index) {
  const item = series.itemAt(index);
  Object.assign(viewed, { series, index });
  byId("viewer-title").replaceChildren(...breakable(item.id));
  byId("viewer-place").textContent = `${formatCount(index + 1)} of ${formatCount(series.length)}`;
  byId("viewer-previous").ariaDisabled = index === 0;
  byId("viewer-next").ariaDisabled = index === series.length - 1;
  byId("viewer-parts").replaceChildren(...viewerParts.map((part) => part(item)).filter(Boolean));
  showHeatSwitch(item);
  showPictures(item);
  if (!viewer.open) viewer.showModal();
}

function stepViewer(step) {
  const index = viewed.index + step;
  if (index >= 0 && index < viewed.series.length) openViewer(viewed.series, index);
}

function answerPart({ actual, predicted }) {
  if (actual === undefined || predicted === undefined) return null;
  const isRight = actual === predicted;
  const guess = element("b", "guess", `${isRight ? "✓" : "✗"} ${predicted}`);
  return element("p", isRight ? "right" : "wrong", "Actual ", element("b", "", actual), ", predicted ", guess);
}

function scoresPart(item) {
  return item.scores?.length ? element("div", "", element("h3", "", "Scores"), scoreBars(item)) : null;
}

function factsPart({ facts }) {
  const entries = facts.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", ...breakable(value))]);
  const more = items.moreColumns ? element("p", "help", "items.csv has more columns.") : null;
  return facts.length ? element("div", "", element("dl", "pairs", ...entries), more) : null;
}

// The image that holds an item's picture, and the picture's square in it.
async function locatePicture({ tile, image }) {
  if (image) return { source: image, square: [0, 0, image.naturalWidth, image.naturalWidth] };
  const probe = viewer.appendChild(tileElement(tile));
  const source = Object.assign(new Image(), { src: getComputedStyle(probe).backgroundImage.split('"')[1] });
  probe.remove();
  await source.decode();
  const side = source.naturalWidth / items.sheetColumns;
  return { source, square: [tile.x * side, tile.y * side, side, side] };
}

function drawn(source, square, side, { gray = false } = {}) {
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, side, side);
  // Luminosity has the weights that training uses for gray.
  pen.globalCompositeOperation = gray ? "luminosity" : "source-over";
  pen.imageSmoothingQuality = "high";
  pen.drawImage(source, ...square, 0, 0, side, side);
  return canvas;
}

function captioned(canvas, className, caption) {
  Object.assign(canvas, { role: "img", ariaLabel: caption });
  return element("figure", className, canvas, element("figcaption", "help", caption));
}

function pictureFigures({ source, square }, seen) {
  const side = square[2];
  const size = (pixels) => `${pixels}×${pixels} pixels`;
  const copy = drawn(source, square, side);
  const look = side <= 48 ? "crisp" : "";
  if (!seen) return [captioned(copy, look, `The page’s copy, ${size(side)}`)];
  const asSeen = `${size(seen.side)}${seen.gray ? ", in gray" : ""}`;
  const lacksDetail = seen.side > side ? `; shown from ${size(side)}` : "";
  const input = drawn(copy, [0, 0, side, side], Math.min(seen.side, side), seen);
  const inputFigure = captioned(
    input,
    seen.side < side ? "crisp" : look,
    `As the network saw it: ${asSeen}${lacksDetail}`,
  );
  if (seen.side >= side && !seen.gray) return [inputFigure];
  return [captioned(copy, look, `The page’s copy, ${size(side)}`), inputFigure];
}

async function showPictures(item) {
  const place = byId("viewer-pictures");
  const wanted = { ...viewed };
  if (!item.tile && !item.image) {
    place.replaceChildren(element("p", "help", "The page holds no image of this item."));
    return;
  }
  if (!viewer.open) place.replaceChildren();
  const picture = await locatePicture(item);
  const isStillWanted = wanted.series === viewed.series && wanted.index === viewed.index;
  if (!isStillWanted) return;
  place.replaceChildren(...pictureFigures(picture, item.seen));
  addHeatMap(place.lastChild, item);
}

// Makes buttons of pictures that are already in the page.
function openLarge(pictures, itemOf) {
  const buttons = pictures.map((picture) => {
    const opener = button("opener");
    picture.replaceWith(opener);
    opener.append(picture);
    return opener;
  });
  const series = {
    length: pictures.length,
    itemAt: (index) => itemOf(pictures[index]),
    buttonAt: (index) => buttons[index],
  };
  buttons.forEach((opener, index) => (opener.onclick = () => openViewer(series, index)));
}

byId("viewer-previous").onclick = () => stepViewer(-1);
byId("viewer-next").onclick = () => stepViewer(1);
byId("viewer-close").onclick = () => viewer.close();
viewer.onclose = () => viewed.series.buttonAt(viewed.index)?.focus();
viewer.onclick = ({ target }) => {
  if (target === viewer) viewer.close(); // the backdrop
};
viewer.onkeydown = ({ key, altKey }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && !altKey) stepViewer(step);
};
