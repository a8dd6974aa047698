"use strict";
// The table of cases. Users' text only ever becomes text nodes, and only one page of rows exists at a time.

const PAGE_SIZE = 50;
const MAX_DIFF_CELLS = 4e6;
const MARKS = { passed: "\u2713", failed: "\u2717", inconclusive: "?" };
const LEVEL_TONES = { OK: "passed", INFO: "info", WARNING: "inconclusive", ERROR: "failed" };

const byId = (id) => document.getElementById(id);
const cases = JSON.parse(byId("case-data").textContent);
const view = { words: [], outcome: "", cell: null, page: 0 };
const counted = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

const tag = (tone, label) => element("span", `tag ${tone}`, label);
const part = (title, ...content) => element("div", "part", element("h4", "", title), ...content);
const more = (count) => count && element("p", "small muted", `${counted(count)} more are in the MLflow run.`);
const brief = (text) => text.slice(0, 400).replace(/\s+/g, " ");

function searchText(item) {
  const reasons = (item.scores ?? []).filter((score) => score.outcome !== "passed").map((s) => [s.name, s.reason]);
  const { id, input, expected, actual, reason, nodes, tools, verdicts } = item;
  return [id, input, expected, actual, reason, reasons, nodes, tools, verdicts].flat(4).join("\n").toLowerCase();
}

function matches(item) {
  if (view.outcome && item.outcome !== view.outcome) return false;
  if (view.cell && !view.cell.every((label, side) => item.cell?.[side] === label)) return false;
  return view.words.every((word) => (item.searchText ??= searchText(item)).includes(word));
}

// Both texts, with the words that are not in their longest common subsequence marked.
function markDifferences(expected, actual) {
  const [left, right] = [expected, actual].map((text) => text.match(/[\p{L}\p{M}\p{N}_]+|\s+|[^]/gu) ?? []);
  const width = right.length + 1;
  if (left.length * width > MAX_DIFF_CELLS) return [expected, actual];
  const common = new Uint16Array((left.length + 1) * width);
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = left[i] === right[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const sides = [[], []];
  for (let i = 0, j = 0; i < left.length || j < right.length; ) {
    if (left[i] === right[j]) {
      sides[0].push(left[i++]);
      sides[1].push(right[j++]);
    } else if (j === right.length || (i < left.length && common[(i + 1) * width + j] >= common[i * width + j + 1])) {
      sides[0].push(element("mark", "passed", left[i++]));
    } else {
      sides[1].push(element("mark", "failed", right[j++]));
    }
  }
  return sides;
}

function scoreLine(score) {
  const cells = (kind, values) => element("tr", "", values.map((value) => element(kind, "", value)));
  const differences = score.differences && element("div", "scroll", element("table", "differences small",
    cells("th", ["Path", "Difference", "Expected", "Actual"]), score.differences.map((row) => cells("td", row))));
  const details = score.details && element("details", "", element("summary", "", "Details"), element("pre", "", score.details));
  return element("li", "", tag(score.outcome, `${MARKS[score.outcome]} ${score.value}`),
    element("div", "", element("b", "", score.name), " ", score.reason, differences, more(score.moreDifferences), details));
}

function verdictLine([node, level, findings]) {
  const lines = findings.map(([own, title, rest]) =>
    element("p", "small", element("b", `ink ${LEVEL_TONES[own] ?? ""}`, own), " ", title, " ", element("span", "muted", rest)));
  return element("li", "", tag(LEVEL_TONES[level], level), element("div", "", element("b", "", node), lines));
}

function detail(item) {
  const differs = item.scores?.some((score) => score.differs);
  const [expected, actual] = differs ? markDifferences(item.expected, item.actual) : [item.expected, item.actual];
  const facts = Object.entries(item.facts).map(([name, fact]) => element("div", "", element("dt", "", name), element("dd", "", fact)));
  return element("div", "detail",
    item.reason && element("p", `reason ${item.outcome}`, element("b", "", item.outcome === "failed" ? "Failed: " : "Inconclusive: "), item.reason),
    part("Input", element("pre", "", item.input)),
    element("div", "sides",
      part("Expected", element("pre", "", expected)),
      part("Actual", element("pre", actual === undefined ? "muted" : "", actual ?? "The target gave no answer."))),
    item.scores && part("Scores", element("ul", "lines", item.scores.map(scoreLine))),
    item.nodes && part("Path through the graph",
      element("ol", "path", item.nodes.map((node) => element("li", "", element("code", "", node)))), more(item.moreNodes)),
    item.tools && part("Tool calls",
      element("ol", "calls", item.tools.map(([name, values]) => element("li", "", element("code", "", element("b", "", name), " ", values)))),
      more(item.moreTools)),
    item.verdicts && part("Verdicts", element("ul", "lines", item.verdicts.map(verdictLine))),
    element("dl", "facts small", facts));
}

function caseRow(item) {
  const opener = element("button", "opener", tag(item.outcome, MARKS[item.outcome]), element("span", "", item.id));
  opener.setAttribute("aria-label", `Case ${item.id}, ${item.outcome}`);
  opener.setAttribute("aria-expanded", "false");
  const cell = (className, text) => element("td", className, element("div", "", text));
  const row = element("tr", "case",
    element("td", "name", opener),
    cell("input", brief(item.input)),
    cell("expected", brief(item.expected)),
    item.actual === undefined ? cell(`actual ink ${item.outcome}`, brief(item.reason)) : cell("actual", brief(item.actual)),
    cell("score", item.mean?.toFixed(2) ?? "\u2014"));
  row.addEventListener("click", (event) => {
    if (String(getSelection()) && !opener.contains(event.target)) return; // the reader is copying text
    const open = row.classList.toggle("open");
    opener.setAttribute("aria-expanded", String(open));
    if (!open) return row.nextElementSibling.remove();
    const whole = element("td", "", detail(item));
    whole.colSpan = row.cells.length;
    row.after(element("tr", "opened", whole));
  });
  return row;
}

function show(changes) {
  Object.assign(view, { page: 0 }, changes);
  const found = cases.filter(matches);
  const pages = Math.ceil(found.length / PAGE_SIZE);
  const nothing = element("td", "muted", "No case matches.");
  nothing.colSpan = 5;
  const rows = found.slice(view.page * PAGE_SIZE, (view.page + 1) * PAGE_SIZE).map(caseRow);
  byId("rows").replaceChildren(...(rows.length ? rows : [element("tr", "", nothing)]));
  byId("shown").textContent = `${counted(found.length)} of ${counted(cases.length)} match. Select one to open it.`;
  byId("pager").hidden = pages < 2;
  byId("page").textContent = `Page ${view.page + 1} of ${counted(pages)}`;
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = view.page >= pages - 1;
  byId("cell").hidden = !view.cell;
  if (view.cell) byId("cell").textContent = `${view.cell[0]} \u2192 ${view.cell[1] ?? "no label"} \u00d7`;
  for (const button of document.querySelectorAll("[data-outcome]")) {
    button.setAttribute("aria-pressed", String(button.dataset.outcome === view.outcome));
  }
}

function showFromTop(changes) {
  show(changes);
  byId("cases").scrollIntoView();
}

byId("filter").addEventListener("input", ({ target }) => show({ words: target.value.toLowerCase().split(/\s+/).filter(Boolean) }));
byId("previous").addEventListener("click", () => showFromTop({ page: view.page - 1 }));
byId("next").addEventListener("click", () => showFromTop({ page: view.page + 1 }));
byId("cell").addEventListener("click", () => show({ cell: null }));
for (const button of document.querySelectorAll("[data-outcome]")) {
  button.addEventListener("click", () => show({ outcome: button.dataset.outcome }));
}
for (const button of document.querySelectorAll("[data-cell]")) {
  button.addEventListener("click", () => {
    byId("filter").value = "";
    showFromTop({ cell: JSON.parse(button.dataset.cell), outcome: "", words: [] });
  });
}
show({});
byId("browser").hidden = false;
byId("plain").remove();
