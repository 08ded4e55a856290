// Two classes: the slider that tries other cuts. Without a cut in the address, the run's own predictions show.
function setUpCut(section) {
  const { counts, own, inUse } = JSON.parse(byId("cut-data").textContent);
  const steps = counts.length - 1;
  const [slider, box] = [byId("cut-slider"), byId("cut-box")];
  const share = (part, rest) => (part + rest ? `${((100 * part) / (part + rest)).toFixed(1)}%` : "NA");

  function showCounts([truePositives, falseNegatives, falsePositives, trueNegatives]) {
    const texts = {
      "true-positives": formatCount(truePositives),
      "false-negatives": formatCount(falseNegatives),
      "false-positives": formatCount(falsePositives),
      "true-negatives": formatCount(trueNegatives),
      sensitivity: share(truePositives, falseNegatives),
      specificity: share(trueNegatives, falsePositives),
      precision: share(truePositives, falsePositives),
      accuracy: share(truePositives + trueNegatives, falsePositives + falseNegatives),
    };
    for (const [name, text] of Object.entries(texts)) byId(`cut-${name}`).textContent = text;
    section.style.setProperty("--across", falsePositives / (falsePositives + trueNegatives));
    section.style.setProperty("--up", truePositives / (truePositives + falseNegatives));
  }

  function showCut(text) {
    const step = text === "" ? NaN : Math.round(Number(text) * steps);
    const isTried = step in counts;
    showCounts(isTried ? counts[step] : own);
    slider.value = isTried ? step / steps : (inUse ?? 0.5);
    box.value = isTried ? step / steps : (inUse ?? "");
    byId("cut-own").hidden = isTried;
    byId("cut-tried").hidden = !isTried;
    byId("cut-tried").textContent = `At a cut of ${step / steps}, tried on this page`;
    byId("cut-reset").disabled = !isTried;
  }

  const choose = (cut) => {
    changeView({ place: section.id, cut }, { replace: true });
    showCut(cut);
  };
  // Browsers limit how often the address may change, so it waits for the end of a drag.
  slider.oninput = () => showCut(slider.value);
  slider.onchange = () => choose(slider.value);
  box.onchange = () => choose(box.value);
  byId("cut-reset").onclick = () => {
    choose("");
    slider.focus();
  };
  watchView(["cut"], showCut);
}

all("#cut").forEach(setUpCut);
