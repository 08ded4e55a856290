// Sorts tables, and finds rows in them by name.
const cellText = (row, column) => row.cells[column].firstChild?.textContent ?? "";

function sortTable(table, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  all("thead th", table).forEach((other) => (other.ariaSort = null));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => cellText(row, header.cellIndex);
  const number = (row) => parseFloat(text(row).replaceAll(",", "").replace("−", "-"));
  const byName = new Intl.Collator(undefined, { numeric: true }).compare;
  // Undefined values go last in both directions.
  const byValue = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
  const rows = [...table.tBodies[0].rows];
  rows.sort(header.cellIndex === 0 ? (a, b) => sign * byName(text(a), text(b)) : byValue);
  table.tBodies[0].append(...rows);
}

for (const header of all(".sortable thead th")) {
  header.append(button("", ...header.childNodes));
  header.onclick = () => sortTable(header.closest("table"), header);
}

for (const finder of all("[data-finds]")) {
  const rows = [...byId(finder.dataset.finds).tBodies[0].rows];
  watchView([finder.dataset.view], (text) => {
    for (const row of rows) row.hidden = !cellText(row, 0).toLowerCase().includes(text.trim().toLowerCase());
    const found = rows.filter((row) => !row.hidden).length;
    const note = `Only the ${formatCount(found)} of ${formatCount(rows.length)} classes whose name has “${text}”.`;
    byId(`${finder.dataset.finds}-found`).textContent = text ? note : "";
  });
}
