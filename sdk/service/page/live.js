// The Live view: the site's state and its latest events.

import { TokenError, askJson, element, make, say } from "./common.js";
import { showEvents } from "./events.js";

const REFRESH_MS = 1000;
const PATIENCE_MS = 8000;
const EVENTS_SHOWN = 20;
const STATE_STYLES = { running: "sure", connecting: "unsure", retrying: "error", failed: "error" };

let isRefused = false; // a wrong token is not tried again every second

function showCameras(cameras) {
  const cards = cameras.map(({ name, state, cause }) =>
    make("li", "", make("b", "", name), " ", make("span", STATE_STYLES[state] ?? "", state), make("div", "quiet", cause ?? "")),
  );
  replaceIfChanged("cameras", cards);
  const choice = element("camera-choice");
  if (choice.length === 1) choice.append(...cameras.map(({ name }) => new Option(name)));
}

function showProblems({ store, destinations, lists }) {
  const problems = [
    store.problem && `Store: ${store.problem}.`,
    ...destinations.map(({ name, problem, backlog }) => problem && `${name}: ${problem}. Events waiting: ${backlog}.`),
    ...lists.map(({ name, problem }) => problem && `The ${name} list: ${problem}.`),
  ];
  replaceIfChanged("problems", problems.filter(Boolean).map((text) => make("li", "error", text)));
}

// A screen reader would repeat a list that is rewritten every second, and a selection in it would be lost.
function replaceIfChanged(id, items) {
  const text = items.map((item) => item.textContent).join("");
  if (text !== element(id).textContent) element(id).replaceChildren(...items);
}

export async function refreshLive() {
  isRefused = false;
  try {
    const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
    const status = await askJson("status", options);
    showCameras(status.cameras);
    showProblems(status);
    const { events } = await askJson(`events?limit=${EVENTS_SHOWN}`, options);
    showEvents(element("events"), events);
    element("no-events").hidden = events.length > 0;
    say("connection", "");
  } catch (error) {
    isRefused = error instanceof TokenError;
    element("cameras").replaceChildren(); // their states are no longer known
    say("connection", isRefused ? "" : error.message, "error");
  }
}

export function setUpLive(needsToken) {
  isRefused = needsToken;
  (async function keepRefreshing() {
    if (!isRefused && !document.hidden) await refreshLive();
    setTimeout(keepRefreshing, REFRESH_MS);
  })();
}
