// The review of suspect labels. Only one screenful of rows is ever in the document, and the users'
// text enters it through textContent alone.
"use strict";

const PAGE = 48;
const $ = (id) => document.getElementById(id);
const audit = JSON.parse($("audit").textContent);
const percent = (share) => `${Math.round(100 * share)}%`;
const count = (number) => number.toLocaleString("en");
const clamp = (value, length) => Math.max(0, Math.min(value, length - 1));

/** The lists to review: all rows, and then each class's. */
const lists = [
  { label: "All classes", wrong: audit.wrong, is_conclusive: true, rows: audit.rows },
  ...audit.classes.map((about) => ({ ...about, rows: [] })),
];
for (const row of audit.rows) lists[row.class + 1].rows.push(row);
const classOfKey = new Map(audit.rows.map((row) => [row.key, row.class]));

// A decision is the row's cell of the corrections file: its labels, or nothing to drop it.
// Each has an entry of its own in the browser's storage, so that two tabs can share the work.

const PREFIX = `tutelage:${audit.fingerprint}:`;
const earlier = new Map(audit.earlier);
let decisions;
let isAtRisk = false;

function withStorage(use) {
  try {
    use(localStorage);
    return true;
  } catch {
    $("unstored").hidden = false;
    return false;
  }
}

function restore() {
  decisions = new Map(earlier);
  withStorage((storage) => {
    for (const [name, cell] of Object.entries(storage)) {
      if (name.startsWith(PREFIX)) decisions.set(name.slice(PREFIX.length), cell);
    }
  });
}

/** Records a decision for the current row and moves on or, without one, takes it back. */
function decide(cell) {
  const { key } = current();
  const isUndone = cell === undefined;
  if (!isUndone) decisions.set(key, cell);
  else if (earlier.has(key)) decisions.set(key, earlier.get(key));
  else decisions.delete(key);
  const store = (storage) => (isUndone ? storage.removeItem(PREFIX + key) : storage.setItem(PREFIX + key, cell));
  if (!withStorage(store)) isAtRisk = true;
  go(place.list, place.row + (isUndone ? 0 : 1));
}

const labelOf = (number) => audit.classes[number].label;
/** The row's labels, with the suspect one replaced by that of class `number`. */
const relabelled = (row, number) => [...new Set([labelOf(number), ...(row.others ?? [])])].sort().join("|");
/** Dropping takes the suspect label away, and with the last label the row. */
const dropped = (row) => [...(row.others ?? [])].sort().join("|");
const suggestion = (row) => (row.suggested === null ? dropped(row) : relabelled(row, row.suggested));

function verdict(row) {
  const cell = decisions.get(row.key);
  if (cell === undefined) return ["", ""];
  if (cell === "") return ["dropped", "Dropped"];
  return cell === relabelled(row, row.class) ? ["kept", "Kept"] : ["relabelled", `Now ${cell}`];
}

/** A cell of CSV that a spreadsheet will not run as a formula. */
function csvCell(text) {
  const isFormula = /^\s*[=+\-@]/.test(text) && !Number.isFinite(Number(text));
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function save() {
  const lines = [[audit.column, "label"], ...decisions].map((cells) => `${cells.map(csvCell).join(",")}\n`);
  const link = document.createElement("a");
  // The byte order mark tells spreadsheets that this is UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = "corrections.csv";
  link.click();
  isAtRisk = false;
}

// The place is in the address, so a reload returns to it.

let place = {};
const current = () => lists[place.list].rows[place.row];

function go(list, row) {
  list = clamp(list, lists.length);
  const { rows, label, wrong, is_conclusive: conclusive } = lists[list];
  row = clamp(row, rows.length);
  const start = row - (row % PAGE);
  const shown = rows.slice(start, start + PAGE);
  if (list !== place.list || start !== place.start) {
    $("cards").replaceChildren(...shown.map(card));
    $("cards").scrollTop = 0;
  }
  place = { list, row, start };
  history.replaceState(null, "", `#${list}-${row}`);

  $("class").textContent = label;
  $("share").textContent = `About ${percent(wrong)} of these labels look wrong.`;
  $("inconclusive").hidden = conclusive;
  $("range").textContent = `${count(start + Math.min(1, shown.length))}–${count(start + shown.length)} of ${count(rows.length)}`;
  $("previous").disabled = start === 0;
  $("next").disabled = start + PAGE >= rows.length;
  shown.forEach((row, at) => {
    const card = $("cards").children[at];
    [card.dataset.verdict, card.querySelector(".verdict").textContent] = verdict(row);
    card.ariaCurrent = String(start + at === place.row);
  });
  showProgress();
  $("cards").children[row - start]?.focus();
}

function showProgress() {
  const decided = lists.map(() => 0);
  for (const key of decisions.keys()) if (classOfKey.has(key)) decided[classOfKey.get(key) + 1]++;
  decided[0] = decided.reduce((sum, number) => sum + number);
  lists.forEach(({ rows }, at) => {
    const button = $("classes").children[at];
    const progress = `${count(decided[at])} of ${count(rows.length)} decided`;
    const line = button.querySelector(".progress");
    if (line.textContent !== progress) line.textContent = progress;
    button.ariaCurrent = String(at === place.list);
  });
  $("classes").children[place.list].scrollIntoView({ block: "nearest" });
  $("decided").textContent = `${count(decisions.size)} decision${decisions.size === 1 ? "" : "s"}`;
  $("save").disabled = decisions.size === 0;
}

/** A copy of a template, with the text of each selector's element set. */
function filled(template, texts) {
  const element = $(template).content.firstElementChild.cloneNode(true);
  for (const [selector, text] of Object.entries(texts)) element.querySelector(selector).textContent = text;
  return element;
}

function card(row) {
  const card = filled("card", {
    ".label": labelOf(row.class),
    ".suspicion": `${row.suspicion > 0.99 ? ">99%" : percent(row.suspicion)} wrong`,
    ".caption": row.caption ?? "",
    ".key": audit.column === "row" ? `Row ${row.key}` : row.key,
    ".suggested": row.suggested === null ? "none of these" : labelOf(row.suggested),
  });
  const part = (selector) => card.querySelector(selector);
  part(".caption").title = row.caption ?? "";
  part(".key").title = row.key;
  part(".meter").style.setProperty("--share", percent(row.suspicion));
  part("[data-action=accept]").hidden = row.suggested === row.class;
  if (row.link) part(".key").href = part(".picture").href = row.link;
  if (row.thumbnail) part("img").src = `data:image/jpeg;base64,${row.thumbnail}`;
  else part(".picture").remove();
  return card;
}

function classButton({ label, wrong, is_conclusive: conclusive }, at) {
  const button = filled("class-button", { ".label": label, ".wrong": conclusive ? percent(wrong) : "unclear" });
  button.querySelector(".meter").style.setProperty("--share", percent(conclusive ? wrong : 0));
  button.onclick = () => go(at, 0);
  return button;
}

/** Lists the classes whose names hold what was typed, the closest first. */
function showChoices() {
  const typed = $("search").value.trim().toLowerCase();
  const names = audit.classes.map(({ label }) => label.toLowerCase());
  const rank = (number) => (names[number] === typed ? -1 : names[number].indexOf(typed));
  const matches = [...names.keys()].filter((number) => names[number].includes(typed));
  const choice = (number) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: labelOf(number) });
    button.onclick = () => {
      $("picker").close();
      decide(relabelled(current(), number));
    };
    return button;
  };
  $("choices").replaceChildren(...matches.sort((a, b) => rank(a) - rank(b)).map(choice));
}

const actions = {
  keep: (row) => decide(relabelled(row, row.class)),
  accept: (row) => decide(suggestion(row)),
  drop: (row) => decide(dropped(row)),
  undo: () => decide(undefined),
  relabel: () => {
    $("search").value = "";
    showChoices();
    $("picker").showModal();
  },
};
const act = (name) => current() && actions[name](current());
const step = (rows) => go(place.list, place.row + rows);
const turn = (pages) => go(place.list, place.start + pages * PAGE);
const columns = () => getComputedStyle($("cards")).gridTemplateColumns.split(" ").length;

const keys = new Map([
  ["k", () => act("keep")],
  ["a", () => act("accept")],
  ["r", () => act("relabel")],
  ["d", () => act("drop")],
  ["u", () => act("undo")],
  ["s", () => $("save").click()],
  ["arrowleft", () => step(-1)],
  ["arrowright", () => step(1)],
  ["arrowup", () => step(-columns())],
  ["arrowdown", () => step(columns())],
  ["pageup", () => $("previous").click()],
  ["pagedown", () => $("next").click()],
  ["p", () => go(place.list - 1, 0)],
  ["n", () => go(place.list + 1, 0)],
]);

document.onkeydown = (event) => {
  const action = keys.get(event.key.toLowerCase());
  if (!action || $("picker").open || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
/** Makes current the card that an event happened in, whether by the mouse or the tab key. */
function select({ target }) {
  const cards = [...$("cards").children];
  const at = cards.indexOf(target.closest(".card"));
  if (at < 0) return;
  place.row = place.start + at;
  cards.forEach((card, other) => (card.ariaCurrent = String(other === at)));
}
$("cards").addEventListener("focusin", select);
$("cards").onclick = (event) => {
  select(event);
  const name = event.target.closest("button")?.dataset.action;
  if (name) act(name);
};
$("search").oninput = showChoices;
$("search").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  $("choices").firstChild?.click();
};
$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("save").onclick = save;
window.onstorage = () => {
  restore();
  go(place.list, place.row);
};
window.onbeforeunload = (event) => {
  if (isAtRisk) event.preventDefault();
};

restore();
$("classes").replaceChildren(...lists.map(classButton));
const [list, row] = location.hash.slice(1).split("-").map((part) => parseInt(part) || 0);
go(list, row ?? 0);
