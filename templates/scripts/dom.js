// What all the scripts share. They are joined into one, in the order that report/html.py gives.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const root = document.documentElement;
root.classList.add("scripts");

const formatCount = (number) => number.toLocaleString("en");
const formatMillionths = (millionths) => `${(Math.round(millionths / 1000) / 10).toFixed(1)}%`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child !== null));
  return made;
}

function button(className, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button" });
}

// A file name that wraps between its parts, and so not inside a number.
function breakable(name) {
  return name.split(/(?<=[/\\_-])|(?=\.\D)/).flatMap((part) => [part, document.createElement("wbr")]);
}

// Makes a grid of buttons one stop for the Tab key. The arrow keys, Home and End move within it.
function useArrowKeys(grid) {
  grid.addEventListener("focusin", ({ target }) => setTabStop(grid, target));
  grid.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const buttons = all("button", grid);
    const index = buttons.indexOf(event.target);
    const top = (each) => each.parentElement.offsetTop;
    const columns = buttons.filter((each) => top(each) === top(buttons[0])).length;
    const column = index % columns;
    const steps = {
      ArrowLeft: column > 0 ? -1 : 0,
      ArrowRight: column < columns - 1 ? 1 : 0,
      ArrowUp: -columns,
      ArrowDown: columns,
      Home: -column,
      End: Math.min(columns - 1 - column, buttons.length - 1 - index),
    };
    if (!(event.key in steps)) return;
    event.preventDefault();
    const next = buttons[index + steps[event.key]];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  setTabStop(grid);
}

function setTabStop(grid, stop = grid.querySelector("button")) {
  for (const each of all("button", grid)) each.tabIndex = each === stop ? 0 : -1;
}
