// The Photo view: one picture, read by one model.

import { askJson, element, make, say, scored } from "./common.js";

const MOST_BYTES = 64e6; // the server's limit; past it, a browser sees only a broken connection
const GROUPS = [
  ["Find objects", "detect", "detectors"],
  ["Read a line", "read", "readers"],
  ["Classify", "classify", "classifiers"],
];

let photo;
let latestTurn = 0;

function show(lines) {
  element("results").replaceChildren(...lines.map((line) => make("li", "", line)));
}

function linesOf(answer) {
  if (answer.plates) {
    const lines = answer.plates.map((plate) => {
      const traits = [plate.colour, plate.kind].filter((trait) => trait !== "unknown").join(", ");
      return make("div", "", scored(plate.text, plate.score), make("div", "quiet", traits));
    });
    return lines.length ? lines : ["No plate found."];
  }
  if (answer.detections) {
    const lines = answer.detections.map((found) => scored(found.label, found.score));
    return lines.length ? lines : ["Nothing found."];
  }
  if (answer.top) {
    const others = answer.top.slice(1).map(([label, score]) => `${label} ${score.toFixed(2)}`);
    return [scored(answer.label, answer.score), make("div", "quiet", others.length ? `Next: ${others.join(", ")}` : "")];
  }
  return [answer.text ? scored(answer.text, answer.score) : "No text found."];
}

// Clears the last result, and gives a number that tells a late answer from the current one.
function begin(file) {
  photo = file;
  say("photo-name", file?.name ?? "");
  element("drawing").hidden = true;
  return ++latestTurn;
}

async function read(file) {
  const turn = begin(file);
  show(["Reading…"]);
  try {
    if (file.size > MOST_BYTES) throw new Error("This file is over 64 MB. Choose a smaller photo.");
    const body = await file.arrayBuffer().catch(() => {
      throw new Error("This cannot be opened. It may be a folder, or a file that has changed: choose the photo again.");
    });
    const answer = await askJson(`preview/${element("model").value}`, { method: "POST", body });
    if (turn !== latestTurn) return;
    show(linesOf(answer));
    Object.assign(element("drawing"), { src: `data:image/jpeg;base64,${answer.drawing}`, hidden: false });
  } catch (error) {
    if (turn === latestTurn) show([make("span", "error", error.message)]);
  }
}

export function readAgain() {
  if (photo) read(photo);
}

export function setUpPhoto(health) {
  for (const [label, task, key] of GROUPS) {
    const options = health[key].map((name) => new Option(`${task} ${name}`, `${task}/${encodeURIComponent(name)}`));
    if (options.length) element("model").append(Object.assign(make("optgroup", "", ...options), { label }));
  }
  element("model").onchange = readAgain;
  element("file").onchange = ({ target }) => {
    if (target.files[0]) read(target.files[0]);
    target.value = ""; // or choosing the same file again would be no change
  };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    const [file] = event.dataTransfer.files;
    if (!file && event.target.matches?.("input:not([type=file])")) return; // text dragged into a field
    event.preventDefault();
    if (health.site) location.hash = "photo";
    if (file) return void read(file);
    begin(undefined);
    show([make("span", "error", "That was a link or text, not a file. Save the picture, and drop the file.")]);
  };
}
