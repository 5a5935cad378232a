// Starts the views that this server has, and takes its token.

import { TokenError, ask, askJson, element, say } from "./common.js";
import { refreshLive, setUpLive } from "./live.js";
import { readAgain, setUpPhoto } from "./photo.js";
import { setUpSearch } from "./search.js";

const RETRY_MS = 2000;

function showView(views) {
  const chosen = views.find((view) => location.hash === `#${view}`) ?? views[0];
  for (const view of views) element(`${view}-view`).hidden = view !== chosen;
  for (const tab of element("tabs").children) tab.ariaCurrent = tab.hash === `#${chosen}` ? "page" : null;
}

async function useToken(hasSite) {
  try {
    await ask("token");
  } catch (error) {
    if (!(error instanceof TokenError)) say("token-message", error.message, "error");
    return;
  }
  sessionStorage.setItem("token", element("token").value); // for a reload; it goes when the tab is closed
  element("sign-in").hidden = true;
  readAgain();
  if (hasSite) refreshLive();
}

async function start() {
  let health;
  try {
    health = await askJson("health");
  } catch (error) {
    say("connection", error.message, "error");
    setTimeout(start, RETRY_MS);
    return;
  }
  say("connection", "");
  setUpPhoto(health);
  if (health.site) {
    setUpLive(health.needs_token);
    setUpSearch();
  }
  const views = health.site ? ["live", "search", "photo"] : ["photo"];
  element("tabs").hidden = !health.site;
  window.onhashchange = () => showView(views);
  showView(views);

  element("sign-in").onsubmit = (event) => {
    event.preventDefault();
    useToken(health.site);
  };
  if (health.needs_token) {
    element("sign-in").hidden = false;
    say("token-message", "This server needs the token that it was started with.", "quiet");
    element("token").value = sessionStorage.getItem("token") ?? "";
    if (element("token").value) useToken(health.site);
  }
}

start();
