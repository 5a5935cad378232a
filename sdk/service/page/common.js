// What all views share: making elements, showing a score, and asking the server.

const SURE = 0.9;

export const element = (id) => document.getElementById(id);

// Children that are strings go in as text, never as markup.
export function make(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function say(id, text, className = "") {
  Object.assign(element(id), { textContent: text, className, hidden: !text });
}

// A text with its score. Doubt is spelled out, since colour alone does not reach everyone.
export function scored(text, score) {
  const shown = (Math.floor(score * 100) / 100).toFixed(2); // 0.899 must not read as 0.90
  if (score >= SURE) return make("div", "sure", make("span", "text", text), ` ${shown}`);
  const doubt = score >= 0.5 ? "not sure" : "only a guess";
  return make("div", "unsure", make("span", "text", `${text}?`), ` ${doubt}, ${shown}`);
}

export class TokenError extends Error {}

function authorization() {
  const token = element("token").value.trim();
  // A header holds bytes, so the token goes as UTF-8, as it does from curl.
  return token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {};
}

// The server's response, or an error whose message is for the person at the page.
export async function ask(path, options = {}) {
  const headers = authorization();
  let response;
  try {
    response = await fetch(path, { ...options, headers });
  } catch {
    throw new Error("The server does not answer. Check that it is running, and that this device is on its network.");
  }
  if (response.ok) return response;
  if (response.status === 401) {
    const message = headers.Authorization ? "That token is wrong." : "Enter this server's token first.";
    element("sign-in").hidden = false;
    say("token-message", message, "error");
    throw new TokenError(message);
  }
  const { detail } = await response.json().catch(() => ({})); // a proxy's answer is no JSON
  if (typeof detail !== "string") throw new Error(`The server could not answer (status ${response.status}).`);
  throw new Error(`${detail[0].toUpperCase()}${detail.slice(1)}.`);
}

export const askJson = async (path, options) => (await ask(path, options)).json();
