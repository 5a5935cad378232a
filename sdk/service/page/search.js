// The Search view.

import { ask, askJson, element, say } from "./common.js";
import { showEvents } from "./events.js";

let latestTurn = 0;

function query() {
  const parameters = new URLSearchParams();
  for (const [name, value] of new FormData(element("search-form"))) {
    if (!value.trim()) continue;
    // Times are typed and shown on this device's clock, which may not be the server's.
    parameters.set(name, name === "since" || name === "until" ? new Date(value).toISOString() : value);
  }
  return parameters;
}

function summary(count, hasMore) {
  if (hasMore) return `The newest ${count} events. Narrow the search, or download them all.`;
  return ["No event matches.", "1 event."][count] ?? `${count} events.`;
}

async function search() {
  const turn = ++latestTurn;
  showEvents(element("found"), []);
  say("search-message", "Searching…");
  try {
    const { events, more } = await askJson(`events?${query()}`);
    if (turn !== latestTurn) return;
    showEvents(element("found"), events);
    say("search-message", summary(events.length, more));
  } catch (error) {
    if (turn === latestTurn) say("search-message", error.message, "error");
  }
}

async function download() {
  try {
    const href = URL.createObjectURL(await (await ask(`events?format=csv&${query()}`)).blob());
    Object.assign(document.createElement("a"), { href, download: "events.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    say("search-message", error.message, "error");
  }
}

export function setUpSearch() {
  element("search-form").onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  element("download").onclick = download;
}
