"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const root = document.documentElement;
root.classList.add("scripts");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

byId("theme").onclick = () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
};

const sectionWatcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${target.id}` ? "true" : null;
    }
  },
  { rootMargin: "-20% 0px -79% 0px" },
);
all("section").forEach((section) => sectionWatcher.observe(section));

for (const button of all("[data-copy]")) {
  button.onclick = async () => {
    const source = byId(button.dataset.copy);
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
}

function sortTable(table, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  all("thead th", table).forEach((other) => (other.ariaSort = null));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[header.cellIndex].firstChild?.textContent ?? "";
  const number = (row) => parseFloat(text(row).replaceAll(",", "").replace("−", "-"));
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  // Undefined values go last in both directions.
  const byValue = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
  const rows = [...table.tBodies[0].rows];
  rows.sort(header.cellIndex === 0 ? (a, b) => sign * byName(text(a), text(b)) : byValue);
  table.tBodies[0].append(...rows);
}

for (const header of all(".sortable thead th")) {
  header.append(Object.assign(element("button", "", ...header.childNodes), { type: "button" }));
  header.onclick = () => sortTable(header.closest("table"), header);
}
