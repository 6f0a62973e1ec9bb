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
    const text = (parts.length ? [...parts] : [item]).map((part) => part.textContent).join(" ").toLowerCase();
    const matches = (words) => words.every((word) => text.includes(word));
    item.hidden = alternatives.length > 0 && !alternatives.some(matches);
  }
  // A list of options moves to the first that is left.
  const select = input.closest("[data-filtered]").querySelector(":scope > label > select");
  const first = select && [...select.options].find((option) => !option.hidden);
  if (first && select.selectedOptions[0].hidden) {
    first.selected = true;
    select.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

function openTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let part = target?.closest("details"); part; part = part.parentNode.closest("details")) {
    part.open = true;
    part.hidden = false;
  }
}

function showPair(picker, { texts, pairs }) {
  const chosen = [...picker.querySelectorAll("select")].map((select) => select.selectedIndex);
  const rows = pairs[chosen.sort((a, b) => a - b).join(" ")] ?? [];
  const box = picker.querySelector(".scroll"), body = picker.querySelector("tbody");
  body.replaceChildren();
  for (const row of rows) {
    const line = body.insertRow();
    for (const index of row) line.insertCell().textContent = texts[index];
    line.lastChild.className = "long";
  }
  box.parentNode.querySelectorAll("input").forEach(filterBy);
  box.hidden = !rows.length;
  picker.querySelector("[role=status]").textContent = rows.length ? ""
    : chosen[0] === chosen[1] ? "Pick two different pipelines." : "These two were not compared.";
  fitToScreen(box);
}

const REACH = 24; // CSS pixels, for a finger

function makePointable(part) {
  const [places, fields] = JSON.parse(part.dataset.dots);
  const [box, image, ring, list] = [".dots", "img", ".ring", "dl"].map((one) => part.querySelector(one));
  let shown = -1, isHeld = false;

  function show(dot) {
    if (dot === shown) return;
    shown = dot;
    list.replaceChildren();
    for (const [name, texts] of fields) {
      list.appendChild(document.createElement("dt")).textContent = name;
      list.appendChild(document.createElement("dd")).textContent = texts[dot];
    }
    // Percentage margins follow the width, as the places do.
    ring.style.margin = `0 0 ${100 * places[dot][1]}% ${100 * places[dot][0]}%`;
    ring.hidden = false;
  }

  function point(event) {
    const { left, bottom, width } = image.getBoundingClientRect();
    const gaps = places.map(([x, y]) => Math.hypot(left + x * width - event.clientX, bottom - y * width - event.clientY));
    const least = Math.min(...gaps);
    // Where dots cover each other, each click shows the next.
    const nearest = [...gaps.keys()].filter((dot) => gaps[dot] === least), at = nearest.indexOf(shown);
    if (least < REACH && (at < 0 || event.type === "click")) show(nearest[(at + 1) % nearest.length]);
  }

  // A click holds its row, so that the mouse can cross other dots on its way to the list.
  box.addEventListener("click", (event) => {
    isHeld = true;
    point(event);
  });
  box.addEventListener("pointerleave", () => isHeld = false);
  box.addEventListener("pointermove", (event) => {
    if (!isHeld && event.pointerType !== "touch") point(event);
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) show(Math.min(Math.max(shown + step, 0), places.length - 1));
  });
}

const PHONE = matchMedia("(max-width: 40rem)");
const PAPER_WIDTH = 680; // CSS pixels within the margins of A4 or Letter

// A table that is too wide is made smaller or, past `leastZoom`, shows each row as a block.
function fit(box, width, leastZoom) {
  const table = box.firstElementChild;
  box.classList.remove("stacked");
  table.style.zoom = "";
  table.style.width = "min-content";
  const zoom = (width - 2) / table.offsetWidth;
  table.style.width = "";
  if (zoom >= 1) return;
  if (zoom >= leastZoom) {
    table.style.zoom = zoom;
    return;
  }
  const [header, ...rows] = table.rows;
  for (const row of rows) {
    for (const cell of row.cells) cell.dataset.label = header.cells[cell.cellIndex].textContent;
  }
  box.classList.add("stacked");
}

// On a wider screen, a table scrolls.
function fitToScreen(box) {
  if (box.checkVisibility()) fit(box, PHONE.matches ? box.parentNode.clientWidth : Infinity, 0.85);
}

const boxes = [...document.querySelectorAll(".scroll")];
const fitAll = () => boxes.forEach(fitToScreen);
let fittedWidth = innerWidth;
addEventListener("resize", () => {
  // A phone's address bar changes the height at every scroll.
  if (innerWidth !== fittedWidth) fitAll();
  fittedWidth = innerWidth;
});
addEventListener("beforeprint", () => {
  for (const box of boxes) if (box.checkVisibility()) fit(box, PAPER_WIDTH, 0.6);
});
addEventListener("afterprint", fitAll);
document.addEventListener("toggle", (event) => {
  event.target.querySelectorAll(".scroll").forEach(fitToScreen);
}, true);

document.addEventListener("click", (event) => {
  const header = event.target.closest("th:has(button)");
  if (header) sortBy(header);
  const link = event.target.closest("a[href^='#']");
  if (link) openTarget(link.hash);
});
document.addEventListener("input", (event) => {
  if (event.target.dataset.filters) filterBy(event.target);
});
// The page holds each picture once.
for (const link of document.querySelectorAll("[data-saves-image]")) {
  link.href = link.closest("figure").querySelector("img").src;
}
for (const picker of document.querySelectorAll(".picker")) {
  const comparisons = JSON.parse(picker.dataset.pairs);
  picker.addEventListener("change", () => showPair(picker, comparisons));
  showPair(picker, comparisons);
}
document.querySelectorAll(".pointable").forEach(makePointable);
openTarget(location.hash);
if (PHONE.matches) fitAll();
