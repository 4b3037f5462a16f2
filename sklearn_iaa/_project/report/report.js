"use strict";
// Makes each table sort, search and download, from the JSON that lies beside it.
// Users' text only ever goes into textContent.

const MORE_ROWS = 200;
const FEW_ROWS = 6;
const ORDERS = [null, "ascending", "descending"];
const LONG_TEXT = 24;
// More columns than this fit on paper only sideways.
const MANY_COLUMNS = 9;
// A spreadsheet runs text that starts like a formula, unless it is a lone sign or a plain number.
const FORMULA = /^\s*[-=+@]/;
const HARMLESS = /^\s*[-+@][0-9.]*$/;
const LONGEST_NUMBER = 20;

const codeOf = (column, row) => (column.codes ? column.codes[row] : row);
const valueOf = (column, row) => column.values[codeOf(column, row)];
const shownOf = (column, row) => (column.shown ?? column.values)[codeOf(column, row)];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function span(from, to) {
  const made = element("i");
  made.style.left = `${100 * from}%`;
  made.style.width = `max(${100 * (to - from)}%, 3px)`;
  return made;
}

function cell(column, row) {
  const value = valueOf(column, row);
  const text = shownOf(column, row);
  const content = element("div", { dir: "auto", className: text.length > LONG_TEXT ? "long" : "short" }, text);
  const made = element("td", { className: column.kind }, content);
  const limits = column.limits.map((limit) => valueOf(limit, row));
  if (limits.length && limits[0] !== null) {
    content.append(element("small", {}, column.limits.map((limit) => shownOf(limit, row)).join(" to ")));
    if (column.kind === "percent") {
      made.append(element("div", { className: "bar" }, span(...limits), span(value, value)));
    }
  }
  if (column.kind === "shade" && value !== null) {
    made.style.background = `rgb(37 99 168 / ${0.5 * Math.sqrt(value)})`;
  }
  return made;
}

// Returns a key for each different value, or null if it is empty. "item 9" comes before "item 10".
function keysOf(column) {
  if (column.kind !== "text") return column.values;
  const natural = (text) => text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(LONGEST_NUMBER, "0"));
  const keyOf = column.values.some((text) => isNaN(text)) ? natural : Number;
  return column.values.map((text) => (text === "" ? null : keyOf(text)));
}

function sorted(rows, column, direction) {
  const keys = keysOf(column);
  return [...rows].sort((first, second) => {
    const a = keys[codeOf(column, first)];
    const b = keys[codeOf(column, second)];
    return a === null || b === null ? (a === null) - (b === null) : direction * ((a > b) - (a < b));
  });
}

function matching(rows, columns, query) {
  const wanted = query.trim().toLowerCase();
  const hits = columns.map((c) => (c.shown ?? c.values).map((text) => text.toLowerCase().includes(wanted)));
  return rows.filter((row) => columns.some((column, place) => hits[place][codeOf(column, row)]));
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA.test(value) && !HARMLESS.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function download(data, rows) {
  const columns = data.columns.flatMap((column) => [column, ...column.limits]);
  const lines = [columns.map((c) => c.title), ...rows.map((row) => columns.map((c) => valueOf(c, row)))];
  // The mark at the start tells Excel that the file is UTF-8.
  const text = `\ufeff${lines.map((line) => line.map(csvCell).join(",")).join("\r\n")}\r\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: `${data.name.toLowerCase().replaceAll(" ", "-")}.csv` }).click();
}

function enliven(figure) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const frame = figure.querySelector(".scroll");
  const body = figure.querySelector("tbody");
  const headers = [...figure.querySelectorAll("th")];
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: `Search ${data.name}` });
  const more = element("button", {}, "Show more");
  const save = element("button", {}, "Download CSV");
  const gold = new Set(data.gold);
  const all = [...Array(data.rows).keys()];
  let [ordered, found, limit] = [all, all, body.rows.length];

  function draw() {
    const rows = found
      .slice(0, limit)
      .map((row) => element("tr", { className: gold.has(row) ? "gold" : "" }, ...data.columns.map((column) => cell(column, row))));
    body.replaceChildren(...rows);
    more.hidden = rows.length === found.length;
    const total = `${found.length.toLocaleString("en")} ${search.value ? "matching " : ""}`;
    figure.querySelector("[role=status]").textContent =
      rows.length < data.rows ? `${rows.length} of ${total}${found.length === 1 ? "row" : "rows"}` : "";
  }

  search.oninput = () => {
    found = search.value ? matching(ordered, data.columns, search.value) : ordered;
    draw();
  };
  more.onclick = () => {
    limit += MORE_ROWS;
    draw();
  };
  save.onclick = () => download(data, found);
  // A third click restores the first order, which on a scale is the scale's own.
  headers.forEach((header, place) => {
    header.append(element("button", { title: "Sort" }, ...header.childNodes));
    header.onclick = () => {
      const order = ORDERS[(ORDERS.indexOf(header.ariaSort) + 1) % ORDERS.length];
      headers.forEach((other) => (other.ariaSort = other === header ? order : null));
      ordered = order ? sorted(all, data.columns[place], order === "ascending" ? 1 : -1) : all;
      search.oninput();
    };
  });

  figure.classList.toggle("crowded", headers.length > MANY_COLUMNS);
  if (data.rows > FEW_ROWS) frame.before(search);
  figure.querySelector(".tools").append(more, save);
  draw();
  if (frame.scrollWidth > frame.clientWidth) figure.classList.add("wide");
}

document.querySelectorAll("figure").forEach(enliven);
