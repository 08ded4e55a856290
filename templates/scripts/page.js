// The frame of every page: the theme, the tabs, and the buttons that copy.
watchView(["theme"], (theme) => {
  if (theme) root.dataset.theme = theme;
});

byId("theme").onclick = () => {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  changeView({ theme: isDark ? "light" : "dark" }, { replace: true });
};

const tabs = document.querySelector("nav .links");

function markTab(section) {
  for (const link of tabs.children) {
    const isCurrent = link.hash === `#${section.id}`;
    link.ariaCurrent = isCurrent ? "true" : null;
    if (isCurrent) tabs.scrollLeft = link.offsetLeft - (tabs.clientWidth - link.offsetWidth) / 2;
  }
}

const sectionWatcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => markTab(entry.target)),
  { rootMargin: "-20% 0px -79% 0px" },
);
all("section").forEach((section) => sectionWatcher.observe(section));

// Marks a strip that scrolls sideways while it hides something, for the styles to show a cue.
function markOverflow(strip) {
  const hiddenRight = strip.scrollWidth - strip.clientWidth - strip.scrollLeft;
  strip.parentElement.classList.toggle("overflows", strip.scrollWidth - strip.clientWidth > 1);
  strip.parentElement.classList.toggle("more-left", strip.scrollLeft > 1);
  strip.parentElement.classList.toggle("more-right", hiddenRight > 1);
}

for (const strip of all(".links, .scroll")) {
  const sizeWatcher = new ResizeObserver(() => markOverflow(strip));
  [strip, ...all("table", strip)].forEach((part) => sizeWatcher.observe(part));
  strip.addEventListener("scroll", () => markOverflow(strip));
}

for (const copier of all("[data-copy]")) {
  copier.onclick = async () => {
    const source = byId(copier.dataset.copy);
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      copier.textContent = "Copied";
    } catch {
      copier.textContent = "Selected";
    }
    setTimeout(() => (copier.textContent = "Copy"), 1500);
  };
}
