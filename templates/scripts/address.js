// The view lives in the address, as in #cell&actual=3&predicted=5&theme=dark, so that Back and links work.
// Controls only change the address, and the page is drawn from the address alone.
const controls = all("[data-view]");
const viewWatchers = [];

// The first part of the fragment is the id of the place on the page.
function parseFragment(fragment) {
  const [place, ...settings] = fragment.replace("#", "").split("&");
  return { ...Object.fromEntries(new URLSearchParams(settings.join("&"))), place };
}

const currentView = () => parseFragment(location.hash);

// An empty value takes a setting out. `replace` adds no step for Back.
function changeView(changes, { replace = false } = {}) {
  const { place, ...settings } = { ...currentView(), ...changes };
  const given = new URLSearchParams(Object.entries(settings).filter(([, value]) => value));
  const address = new URL(location.href);
  address.hash = given.size ? `${place}&${given}` : place;
  const isSame = address.href === location.href;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", address);
  drawView();
}

// Calls `draw` with the values of these settings, once at the start and whenever one changes.
function watchView(names, draw) {
  viewWatchers.push({ names, draw, drawn: null });
}

// A menu's first or preselected option stands for a setting that is absent, or that it does not offer.
function setControl(control, value = "") {
  if (control.type === "checkbox" || control.type === "radio") control.checked = value === control.value;
  else if (control.options) {
    const options = [...control.options];
    const chosen = options.find((option) => option.value === value) ?? options.find((option) => option.defaultSelected);
    (chosen ?? options[0]).selected = true;
  } else if (control.value !== value) control.value = value;
}

function drawView() {
  const view = currentView();
  for (const control of controls) {
    setControl(control, view[control.dataset.view]);
    if (control.options) view[control.dataset.view] = control.value;
  }
  for (const watcher of viewWatchers) {
    const values = watcher.names.map((name) => view[name] ?? "");
    if (watcher.drawn === JSON.stringify(values)) continue;
    watcher.drawn = JSON.stringify(values);
    watcher.draw(...values);
  }
}

function goToPlace() {
  const target = byId(currentView().place);
  if (!target) return;
  if (!target.hasAttribute("tabindex")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

for (const control of controls) {
  const isTyped = control.type === "search";
  control.addEventListener(isTyped ? "input" : "change", () => {
    const value = control.type === "checkbox" && !control.checked ? "" : control.value;
    const place = control.closest("section[id]")?.id ?? "";
    changeView({ place, [control.dataset.view]: value }, { replace: isTyped });
  });
}

// A link within the page keeps the settings that it does not name.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  changeView(parseFragment(link.hash));
  goToPlace();
});

addEventListener("hashchange", () => {
  // The theme is no step to go back from.
  changeView({ theme: currentView().theme ?? root.dataset.theme }, { replace: true });
  if (byId("viewer").open) byId("viewer").close();
});

addEventListener("DOMContentLoaded", () => {
  drawView();
  // After Back or a reload, the browser returns to where the reader was.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") goToPlace();
});

// Browsers restore forms by themselves, and later than that.
addEventListener("pageshow", drawView);
