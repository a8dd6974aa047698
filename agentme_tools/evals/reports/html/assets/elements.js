"use strict";
// What all parts of the page are made of. Users' text only ever becomes text nodes.

const MARKS = { passed: "\u2713", failed: "\u2717", inconclusive: "?" };
const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

const tag = (tone, label) => element("span", `tag ${tone}`, label);
const part = (title, ...content) => element("div", "part", element("h4", "", title), ...content);
const folded = (title, ...content) => element("details", "", element("summary", "", title), ...content);
const more = (count) => count && element("p", "small muted", `${counted(count)} more are in the MLflow run.`);
