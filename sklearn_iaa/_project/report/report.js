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
// Letters that Unicode does not split into a plain letter and an accent.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

const codeOf = (column, row) => (column.codes ? column.codes[row] : row);
const valueOf = (column, row) => (column.kind === "votes" ? shownOf(column, row) : column.values[codeOf(column, row)]);
// A vote is [annotator, answer, weight].
const votesOf = (column, row) => column.codes[row].map((code) => column.values[code]);
const shownOf = (column, row) =>
  column.kind === "votes" ? tally(votesOf(column, row)) : (column.shown ?? column.values)[codeOf(column, row)];

// Writes a line for each answer, the most voted first.
function tally(votes) {
  const answers = [...new Set(votes.map((vote) => vote[1]))].map((answer) => {
    const cast = votes.filter((vote) => vote[1] === answer);
    const total = Math.round(100 * cast.reduce((sum, vote) => sum + vote[2], 0)) / 100;
    const names = cast.map((vote) => vote[0]).filter(Boolean).join(", ");
    return [total, `${answer || "no ticks"} (${total})${names && ": "}${names}`];
  });
  return answers.sort((a, b) => b[0] - a[0]).map((answer) => answer[1]).join("\n");
}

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

function cell(column, row, annotator) {
  const text = shownOf(column, row);
  const content = element("div", { dir: "auto", className: text.length > LONG_TEXT ? "long" : text.includes(" ") ? "" : "short" }, text);
  const made = element("td", { className: column.kind }, content);
  made.dataset.title = column.title;
  if (column.kind === "votes" && annotator) {
    const own = votesOf(column, row).filter((vote) => vote[0] === annotator);
    if (own.length) content.prepend(element("mark", {}, `${annotator}: ${own.map((vote) => vote[1] || "no ticks").join(", ")}`), "\n");
  }
  const limits = column.limits.map((limit) => valueOf(limit, row));
  if (limits.length && limits[0] !== null) {
    content.append(element("small", {}, column.limits.map((limit) => shownOf(limit, row)).join(" to ")));
    if (column.kind === "percent") {
      const value = valueOf(column, row);
      made.append(element("div", { className: "bar" }, span(...limits), span(value, value)));
    }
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
  const keyOf = (row) => (column.kind === "votes" ? column.codes[row].length : keys[codeOf(column, row)]);
  return [...rows].sort((first, second) => {
    const [a, b] = [keyOf(first), keyOf(second)];
    return a === null || b === null ? (a === null) - (b === null) : direction * ((a > b) - (a < b));
  });
}

// Drops what people type differently: case, accents and quotation marks.
function folded(text) {
  const bare = text.replace(/[\p{Quotation_Mark}`´ʼ′″\p{Cf}]/gu, "").normalize("NFKD").toLowerCase();
  return bare.replace(/(?=\p{Mn})\p{Diacritic}/gu, "").replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter]).replace(/\p{Dash}/gu, "-");
}

// Keeps the rows that have every word somewhere. Those that have the whole phrase come first.
function matching(rows, columns, query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const having = (wanted, among) => {
    const hits = columns.map((column) => {
      column.folded ??= (column.shown ?? column.values).map((text) => folded(Array.isArray(text) ? `${text[0]}\0${text[1]}` : text).replace(/\s+/g, ""));
      return column.folded.map((text) => text.includes(wanted));
    });
    return among.filter((row) => columns.some((column, place) => [codeOf(column, row)].flat().some((code) => hits[place][code])));
  };
  const found = words.reduce((left, word) => having(word, left), rows);
  return words.length > 1 ? [...new Set([...having(words.join(""), found), ...found])] : found;
}

// Keeps the items that an annotator voted on or, if asked, where their answer is not the label.
function votedBy(rows, columns, annotator, mustDiffer) {
  const questions = columns.filter((column) => column.kind === "votes");
  const labels = questions.map((votes) => columns.findLast((column) => column.title === votes.title.replace(/Votes$/, "Label")));
  return rows.filter((row) =>
    questions.some((votes, place) => {
      const own = votesOf(votes, row).filter((vote) => vote[0] === annotator);
      return own.length && !(mustDiffer && own.map((vote) => vote[1]).join("|") === valueOf(labels[place], row));
    }),
  );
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
  const names = new Set(data.columns.flatMap((column) => (column.kind === "votes" ? column.values.map((vote) => vote[0]) : [])));
  const options = [...names].filter(Boolean).sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => new Option(name, name));
  const voter = element("select", { ariaLabel: "Annotator" }, new Option("Any annotator", ""), ...options);
  const differs = element("input", { type: "checkbox" });
  const filters = options.length ? [voter, element("label", {}, differs, " only where they differ from the label")] : [];
  const all = [...Array(data.rows).keys()];
  let [ordered, found, limit] = [all, all, body.rows.length];

  function draw() {
    const rows = found.slice(0, limit).map((row) => element("tr", {}, ...data.columns.map((column) => cell(column, row, voter.value))));
    body.replaceChildren(...rows);
    more.hidden = rows.length === found.length;
    const total = `${found.length.toLocaleString("en")} ${found === ordered ? "" : "matching "}`;
    figure.querySelector("[role=status]").textContent =
      rows.length < data.rows ? `${rows.length} of ${total}${found.length === 1 ? "row" : "rows"}` : "";
  }

  search.oninput = voter.onchange = differs.onchange = () => {
    differs.disabled = !voter.value;
    found = matching(voter.value ? votedBy(ordered, data.columns, voter.value, differs.checked) : ordered, data.columns, search.value);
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
  figure.querySelector(".tools").append(more, save);
  if (data.rows > FEW_ROWS) frame.before(element("div", { className: "tools find" }, search, ...filters));
  search.oninput();
  if (frame.scrollWidth > frame.clientWidth) figure.classList.add("wide");
}

document.querySelectorAll(".listing").forEach(enliven);
// In a notebook's frame, a link to a section would load the notebook itself.
for (const link of document.querySelectorAll("a")) {
  link.onclick = () => (document.querySelector(link.getAttribute("href")).scrollIntoView(), false);
}
