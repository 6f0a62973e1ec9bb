"use strict";

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const numeric = header.classList.contains("n");
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const compare = (a, b) => {
    if (!numeric) return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    const x = Number(a.dataset.value), y = Number(b.dataset.value);
    // Rows without a number stay at the bottom either way.
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y);
  };
  const column = header.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

// Spaces separate words that must all match; commas separate alternatives.
function filterBy(input) {
  const alternatives = input.value.toLowerCase().split(",")
    .map((part) => part.split(/\s+/).filter(Boolean))
    .filter((words) => words.length);
  for (const item of input.closest("[data-filtered]").querySelectorAll(input.dataset.filters)) {
    const parts = item.querySelectorAll(":scope > td:not(.n), :scope > summary .name");
    const text = [...parts].map((part) => part.textContent).join(" ").toLowerCase();
    const matches = (words) => words.every((word) => text.includes(word));
    item.hidden = alternatives.length > 0 && !alternatives.some(matches);
  }
}

function openTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) {
    target.open = true;
    target.hidden = false;
  }
}

document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  if (header) sortBy(header);
  const link = event.target.closest("a[href^='#']");
  if (link) openTarget(link.hash);
});
document.addEventListener("input", (event) => filterBy(event.target));
openTarget(location.hash);
