// The table of cases, of one run or of two. Only one page of rows exists at a time.

const PAGE_SIZE = 50;
const cases = JSON.parse(byId("case-data").textContent);
const hasMeans = Boolean(document.querySelector(".cases th.score"));
const view = { words: [], outcome: "", tag: "", cell: null, page: 0 };
const brief = (text) => text.slice(0, 400).replace(/\s+/g, " ");
const stepWords = (step) => [step.name, step.arguments, step.content, ...(step.steps ?? []).flatMap(stepWords)];

function searchText(item) {
  if (item.sides) return item.sides.map(searchText).join("\n");
  const turns = item.turns ?? [];
  const scores = [item, ...turns].flatMap((judged) => judged.scores ?? []);
  const reasons = scores.filter((score) => score.outcome !== "passed").map((score) => [score.name, score.reason]);
  const transcript = turns.flatMap((turn) => turn.steps.map(stepWords));
  const { id, input, expected, actual, reason, nodes, tools, verdicts, tags } = item;
  return [id, input, expected, actual, reason, reasons, nodes, tools, verdicts, tags, transcript].flat(4).join("\n").toLowerCase();
}

function matches(item) {
  if (view.outcome && (item.change ?? item.outcome) !== view.outcome) return false;
  if (view.tag && !item.tags?.includes(view.tag)) return false;
  if (view.cell && !view.cell.every((label, side) => item.cell?.[side] === label)) return false;
  return view.words.every((word) => (item.searchText ??= searchText(item)).includes(word));
}

const cell = (className, ...content) => element("td", className, element("div", "", ...content));

function answerCell(className, item, mark) {
  const answer = item.actual === undefined ? element("span", `ink ${item.outcome}`, brief(item.reason)) : brief(item.actual);
  return cell(className, mark && element("b", `ink ${item.outcome}`, `${MARKS[item.outcome]} `), answer);
}

function sideBySide(item) {
  const titles = [...document.querySelectorAll("[data-side]")].map((heading) => heading.textContent);
  const turnCount = Math.max(...item.sides.map((side) => side.turns?.length ?? 1));
  return element("div", "sides both", item.sides.map((side, index) => {
    const heading = element("h3", "", titles[index], " ", tag(side.outcome, `${MARKS[side.outcome]} ${side.outcome}`));
    const column = element("div", "detail", heading, detailParts(side, turnCount));
    column.style.gridRow = `span ${column.children.length}`;
    return column;
  }));
}

function caseRow(item) {
  const mark = tag(item.tone ?? item.outcome, item.mark ?? MARKS[item.outcome]);
  const opener = element("button", "opener", mark, element("span", "", item.id));
  opener.setAttribute("aria-label", `Case ${item.id}, ${item.change ?? item.outcome}`);
  opener.setAttribute("aria-expanded", "false");
  const row = element("tr", "case",
    element("td", "name", opener, item.tags && element("p", "small muted tags", item.tags.join(", "))),
    cell("input", brief(item.input)),
    item.sides ? [answerCell("before", item.sides[0], true), answerCell("after", item.sides[1], true)]
      : [cell("expected", brief(item.expected)), answerCell("actual", item), hasMeans && cell("score", item.mean?.toFixed(2) ?? "\u2014")]);
  row.addEventListener("click", (event) => {
    if (String(getSelection()) && !opener.contains(event.target)) return; // the reader is copying text
    const open = row.classList.toggle("open");
    opener.setAttribute("aria-expanded", String(open));
    if (!open) return row.nextElementSibling.remove();
    const whole = element("td", "", item.sides ? sideBySide(item) : element("div", "detail", detailParts(item)));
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
  nothing.colSpan = document.querySelectorAll(".cases th").length;
  const rows = found.slice(view.page * PAGE_SIZE, (view.page + 1) * PAGE_SIZE).map(caseRow);
  byId("rows").replaceChildren(...(rows.length ? rows : [element("tr", "", nothing)]));
  byId("shown").textContent = `${counted(found.length)} of ${counted(cases.length)} match. Select one to open it.`;
  byId("pager").hidden = pages < 2;
  byId("page").textContent = `Page ${view.page + 1} of ${counted(pages)}`;
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = view.page >= pages - 1;
  byId("tag").value = view.tag;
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

function showOnly(changes) {
  byId("filter").value = "";
  showFromTop({ words: [], outcome: "", tag: "", cell: null, ...changes });
}

byId("filter").addEventListener("input", ({ target }) => show({ words: target.value.toLowerCase().split(/\s+/).filter(Boolean) }));
byId("tag").addEventListener("change", ({ target }) => show({ tag: target.value }));
byId("previous").addEventListener("click", () => showFromTop({ page: view.page - 1 }));
byId("next").addEventListener("click", () => showFromTop({ page: view.page + 1 }));
byId("cell").addEventListener("click", () => show({ cell: null }));
for (const button of document.querySelectorAll("[data-outcome]")) {
  button.addEventListener("click", () => show({ outcome: button.dataset.outcome }));
}
for (const button of document.querySelectorAll("[data-cell]")) {
  button.addEventListener("click", () => showOnly({ cell: JSON.parse(button.dataset.cell) }));
}
for (const button of document.querySelectorAll("[data-tag]")) {
  button.addEventListener("click", () => showOnly({ tag: button.dataset.tag }));
}
show({});
byId("browser").hidden = false;
byId("plain").remove();
