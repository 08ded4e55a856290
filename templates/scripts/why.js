// Why a mistake was made, in the large view: a heat map, and the nearest training images. See report/why_data.py.
const { why } = items;
const HEAT_SIDE = 384;
// Red, green and blue. The hot parts are lit and the others darkened, so a map reads without hues.
const HOT_COLOUR = [255, 226, 50];
const COLD_COLOUR = [8, 16, 64];
const HOW_MAPS_ARE_MADE = {
  occlusion: "Hiding the lit parts lowers that score most.",
  patches: "The lit patches add most to that score.",
};

// Only a run's own report has explanations, and there only for some mistakes.
function explanationOf({ place, actual, predicted }) {
  if (!why || actual === predicted) return null;
  return { map: why.maps[place], nearest: why.nearest[place] };
}

// The map's cells, spread over the pixels of a square, from 0 to 1.
function heatOf(map) {
  const cells = Uint8Array.from(atob(map), (letter) => letter.charCodeAt(0));
  const grid = Math.sqrt(cells.length);
  const steps = Array.from({ length: HEAT_SIDE }, (_, pixel) => {
    const position = Math.min(Math.max(((pixel + 0.5) * grid) / HEAT_SIDE - 0.5, 0), grid - 1);
    return { before: Math.floor(position), after: Math.ceil(position), share: position % 1 };
  });
  return Float32Array.from({ length: HEAT_SIDE ** 2 }, (_, pixel) => {
    const across = steps[pixel % HEAT_SIDE];
    const down = steps[Math.floor(pixel / HEAT_SIDE)];
    const inRow = (row) => mix(cells[row * grid + across.before], cells[row * grid + across.after], across.share);
    return mix(inRow(down.before), inRow(down.after), down.share) / 255;
  });
}

function mix(from, to, share) {
  return from + (to - from) * share;
}

// With its opacity. `bar` is the heat at which the hottest fifth begins.
function heatColour(heat, bar) {
  if (heat > bar) return [...HOT_COLOUR, mix(15, 140, (heat - bar) / (1 - bar))];
  return [...COLD_COLOUR, mix(200, 100, heat / (bar || 1))];
}

// The hottest fifth gets a line that is white inside and black outside, which shows on any picture.
function heatCanvas(heat) {
  const bar = heat.toSorted()[Math.floor(0.8 * heat.length)];
  const pixels = new ImageData(HEAT_SIDE, HEAT_SIDE);
  heat.forEach((value, pixel) => {
    const isHot = value > bar;
    const column = pixel % HEAT_SIDE;
    const around = [column > 1 ? -2 : 0, column < HEAT_SIDE - 2 ? 2 : 0, -2 * HEAT_SIDE, 2 * HEAT_SIDE];
    const isOnLine = around.some((step) => isHot !== ((heat[pixel + step] ?? value) > bar));
    const line = isHot ? [255, 255, 255, 255] : [0, 0, 0, 255];
    pixels.data.set(isOnLine ? line : heatColour(value, bar), 4 * pixel);
  });
  const canvas = Object.assign(element("canvas", "heat"), { width: HEAT_SIDE, height: HEAT_SIDE });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

function hottestPlace(heat) {
  const hottest = heat.reduce((best, value, pixel) => (value > heat[best] ? pixel : best), 0);
  if (heat[hottest] === 0) return "No part matters more than another";
  const third = (pixels) => Math.floor((3 * pixels) / HEAT_SIDE);
  const down = ["top", "middle", "bottom"][third(hottest / HEAT_SIDE)];
  const across = [" left", "", " right"][third(hottest % HEAT_SIDE)];
  return `It is hottest at the ${down}${across}`;
}

function showHeatSwitch(item) {
  const heatSwitch = byId("viewer-heat").parentElement;
  const hasMap = Boolean(explanationOf(item)?.map);
  // Focus on a hidden control would leave the dialog, and the arrow keys would stop working.
  if (!hasMap && heatSwitch.contains(document.activeElement)) byId("viewer-next").focus();
  heatSwitch.hidden = !hasMap;
}

// Lays the item's heat map, if it has one, over the picture that the network saw.
function addHeatMap(figure, item) {
  const map = explanationOf(item)?.map;
  if (!map) return;
  const heat = heatOf(map);
  const label = `Heat map for ${item.predicted}. ${hottestPlace(heat)}.`;
  figure.append(Object.assign(heatCanvas(heat), { role: "img", ariaLabel: label }));
  const legend = `Heat map of what spoke for ${item.predicted}. ${HOW_MAPS_ARE_MADE[why.method]}`;
  figure.querySelector("figcaption").append(element("span", "heat", `${legend} The line is around the hottest fifth.`));
}

function neighbourCard(number) {
  const { sheet, x, y } = tileOf(number, why.sheetColumns);
  const tile = Object.assign(tileElement({ sheet, x, y }), { role: "img", ariaLabel: "Training image" });
  // These have sheets of their own.
  tile.style.setProperty("--columns", why.sheetColumns);
  tile.style.backgroundImage = `url(${why.sheets[sheet]})`;
  const label = element("span", "actual", ...breakable(why.labels[number]));
  return element("li", "card", tile, label, element("span", "id", ...breakable(why.ids[number])));
}

function neighboursPart(item) {
  const explanation = explanationOf(item);
  if (!explanation) return null;
  if (!explanation.nearest) {
    const count = formatCount(Object.keys(why.nearest).length);
    const extras = why.method ? "a heat map and their" : "their";
    const text = `To keep the run quick, only ${count} of the surest mistakes show ${extras} nearest training images.`;
    return element("p", "help", text);
  }
  const pool = why.searched ? `a random ${formatCount(why.searched)} of the` : "all";
  const notes = [`The most alike to the network, among ${pool} training images${why.byFold ? " of this item’s fold" : ""}.`];
  if (!why.method) notes.push("This recipe has no heat maps.");
  return element(
    "div",
    "",
    element("h3", "", "Nearest training images"),
    element("ol", "cards neighbours", ...explanation.nearest.map(neighbourCard)),
    element("p", "help", notes.join(" ")),
  );
}
