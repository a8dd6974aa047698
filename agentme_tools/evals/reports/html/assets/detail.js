// One opened case: its transcript, its scores and its facts.

const MAX_DIFF_CELLS = 4e6;
const LEVEL_TONES = { OK: "passed", INFO: "info", WARNING: "inconclusive", ERROR: "failed" };
const SPEAKERS = { user: "User", reply: "Agent", tool: "Tool", pause: "Pause", answer: "Answer" };
const TOOL_STATES = { error: ["failed", "error"], given: ["info", "given by the row"], refused: ["inconclusive", "did not run"], unanswered: ["inconclusive", "never ran"] };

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
  const details = score.details && folded("Details", element("pre", "", score.details));
  return element("li", "", tag(score.outcome, `${MARKS[score.outcome]} ${score.value}`),
    element("div", "", element("b", "", score.name), " ", score.reason, differences, more(score.moreDifferences), details));
}

function verdictLine([node, level, findings]) {
  const lines = findings.map(([own, title, rest]) =>
    element("p", "small", element("b", `ink ${LEVEL_TONES[own] ?? ""}`, own), " ", title, " ", element("span", "muted", rest)));
  return element("li", "", tag(LEVEL_TONES[level], level), element("div", "", element("b", "", node), lines));
}

const scoreList = (scores) => element("ul", "lines", scores.map(scoreLine));

function expectedAndActual({ expected, actual, scores }) {
  const sides = scores?.some((score) => score.differs) ? markDifferences(expected, actual) : [expected, actual];
  return element("div", "sides",
    part("Expected", element("pre", "", sides[0])),
    part("Actual", element("pre", actual === undefined ? "muted" : "", sides[1] ?? "The target gave no answer.")));
}

const said = (step) => element("div", step.isData ? "said data" : "said", step.content, step.whole && folded("As sent", element("pre", "", step.whole)));

function toolCall(step) {
  const state = TOOL_STATES[step.status];
  const inside = step.steps && folded(`${step.subagent ? `Subagent ${step.subagent}` : "Inside this call"}, ${step.size}`, stepList(step.steps));
  if (inside) inside.open = true;
  return element("div", `call ${step.status === "error" ? "failed" : ""}`,
    element("div", "request", element("code", "", element("b", "", step.name), " ", step.arguments), state && tag(...state)),
    inside,
    step.content !== undefined && element("div", "result", said(step)));
}

function stepLine(step) {
  const silent = step.kind === "reply" && !step.content;
  const body = step.kind === "tool" ? toolCall(step) : silent ? element("div", "silent", step.calls) : said(step);
  return element("li", `step ${step.kind}`,
    Object.assign(element("span", "speaker", step.agent ?? SPEAKERS[step.kind]), { title: step.agent ?? "" }),
    body,
    element("span", "cost", step.cost));
}

const stepList = (steps) => element("ol", "steps", steps.map(stepLine));

function turnBlock(turn) {
  const judged = turn.scores && element("div", `judged ${turn.outcome}`,
    turn.showsActual ? expectedAndActual(turn)
      : turn.expected !== undefined && element("p", "wanted", element("span", "muted", "Expected "), turn.expected),
    scoreList(turn.scores));
  return element("section", "turn",
    turn.title && element("h5", "", turn.title, turn.outcome && tag(turn.outcome, `${MARKS[turn.outcome]} ${turn.outcome}`), element("span", "cost", turn.cost)),
    stepList(turn.steps),
    judged);
}

function factList(item) {
  const facts = Object.entries(item.facts);
  if (item.traceUrl) facts.push(["Trace", Object.assign(element("a", "trace", item.trace), { href: item.traceUrl, target: "_blank", rel: "noreferrer" })]);
  else if (item.trace) facts.push(["Trace", item.trace]);
  return element("dl", "facts small", facts.map(([name, fact]) => element("div", "", element("dt", "", name), element("dd", "", fact))));
}

// The parts of a case: its reason, each of `turnCount` turns, and the rest. Two runs' parts line up side by side.
function detailParts(item, turnCount = item.turns?.length ?? 1) {
  const turns = item.turns?.map(turnBlock) ?? [part("Input", element("pre", "", item.input))];
  const reason = item.reason && element("p", `reason ${item.outcome}`, element("b", "", item.outcome === "failed" ? "Failed: " : "Inconclusive: "), item.reason);
  return [element("div", "", reason), ...Array.from({ length: turnCount }, (_, index) => turns[index] ?? element("div")), findings(item)];
}

function findings(item) {
  const hasJudgedTurns = item.turns?.some((turn) => turn.scores);
  const path = item.nodes && [element("ol", "path", item.nodes.map((node) => element("li", "", element("code", "", node)))), more(item.moreNodes)];
  return element("div", "findings",
    more(item.moreSteps),
    !hasJudgedTurns && expectedAndActual(item),
    item.scores && part(hasJudgedTurns ? "Checks on the whole conversation" : "Scores", scoreList(item.scores)),
    path && (item.turns ? folded("Path through the graph", path) : part("Path through the graph", path)),
    item.tools && part("Tool calls",
      element("ol", "calls", item.tools.map(([name, values]) => element("li", "", element("code", "", element("b", "", name), " ", values)))),
      more(item.moreTools)),
    item.verdicts && part("Verdicts", element("ul", "lines", item.verdicts.map(verdictLine))),
    factList(item));
}
