"use strict";
// Laying out thousands of rows is what would make the page slow, so few are shown or opened at once.
const FINDINGS_AT_ONCE = 100;
const MOST_SERVERS_OPENED = 20;

const filter = document.getElementById("filter");
const more = document.getElementById("more");
const indexed = (row, context = "") => ({
  row,
  text: [context, ...Array.from(row.cells, (cell) => cell.textContent)].join(" ").toLowerCase(),
});
const findings = Array.from(document.querySelectorAll("#findings tbody tr"), (row) => indexed(row));
const quotas = Array.from(document.querySelectorAll("#quotas tbody tr"), (row) => indexed(row));
const servers = Array.from(document.querySelectorAll("details"), (element) => ({
  element,
  name: element.dataset.name.toLowerCase(),
  wasOpen: element.open,
  rows: Array.from(element.querySelectorAll("tbody tr"), (row) => indexed(row, element.dataset.name)),
}));
let findingsShown = FINDINGS_AT_ONCE;

function show() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => text.includes(word));

  let found = 0;
  for (const { row, text } of findings) row.hidden = !matches(text) || ++found > findingsShown;
  if (more) more.hidden = found <= findingsShown;

  for (const { row, text } of quotas) row.hidden = !matches(text);

  for (const { element, name, rows } of servers) {
    for (const { row, text } of rows) row.hidden = !matches(text);
    element.hidden = !matches(name) && rows.every(({ row }) => row.hidden);
  }
  const visible = servers.filter(({ element }) => !element.hidden);
  for (const { element, wasOpen } of visible) element.open = words.length ? visible.length <= MOST_SERVERS_OPENED : wasOpen;
  document.getElementById("shown").textContent =
    `${found} of ${findings.length} findings, ${visible.length} of ${servers.length} servers`;
}

filter.addEventListener("input", () => {
  findingsShown = FINDINGS_AT_ONCE;
  show();
});
more?.addEventListener("click", () => {
  findingsShown *= 2;
  show();
});
document.getElementById("findings")?.addEventListener("click", ({ target }) => {
  if (target.hash) Object.assign(document.getElementById(`server-${target.textContent}`), { hidden: false, open: true });
});
show();
