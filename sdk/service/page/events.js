// A list of events with their snapshots, for the Live and Search views.

import { ask, element, make, say, scored } from "./common.js";

const STAGES = { seen: "", corrected: "corrected", left: "has left" };

// An <img> cannot send the token, so its picture is fetched.
async function loadPicture(image, path) {
  const address = URL.createObjectURL(await (await ask(path)).blob());
  image.onload = image.onerror = () => URL.revokeObjectURL(address);
  image.src = address;
}

const closeUps = new IntersectionObserver((entries) => {
  for (const { target: button } of entries.filter((entry) => entry.isIntersecting)) {
    closeUps.unobserve(button);
    const image = Object.assign(new Image(), { alt: "The plate. Press for the whole frame." });
    loadPicture(image, `events/${button.dataset.eventId}/plate.jpg`).then(
      () => button.replaceChildren(image),
      () => button.replaceChildren("Open snapshot"),
    );
  }
});

async function openSnapshot(event, when) {
  element("snapshot").hidden = true;
  say("viewer-caption", `${event.text} · ${event.camera} · ${when}`);
  element("viewer").showModal();
  try {
    await loadPicture(element("snapshot"), `events/${event.event_id}/snapshot.jpg`);
    element("snapshot").hidden = false;
  } catch (error) {
    say("viewer-caption", error.message, "error");
  }
}

function matchLine({ list, match, plate, note }, isAllowed) {
  const text = {
    exact: `On the ${list} list`,
    expired: `Expired on the ${list} list`,
    near: `May be ${plate} of the ${list} list`,
  }[match];
  const exactStyle = list === "deny" ? "error" : isAllowed ? "sure" : "quiet";
  return make("div", match === "exact" ? exactStyle : "unsure", note ? `${text}: ${note}` : text);
}

function itemOf(event) {
  const when = new Date(event.time * 1000).toLocaleString();
  const button = make("button", "", event.snapshot ? "…" : "No snapshot");
  button.disabled = !event.snapshot;
  button.dataset.eventId = event.event_id;
  button.onclick = () => openSnapshot(event, when);
  if (event.snapshot) closeUps.observe(button);
  const facts = [event.camera, event.zone, event.direction !== "unknown" && event.direction, STAGES[event.stage]];
  const details = make(
    "div",
    "",
    scored(event.text, event.score),
    ...event.matches.map((match) => matchLine(match, event.allowed)),
    make("div", "quiet", facts.filter(Boolean).join(" · ")),
    make("div", "quiet", when),
  );
  return Object.assign(make("li", "", button, details), { eventId: event.event_id });
}

// Items that are there already stay in place, so that neither their pictures nor the focus are lost.
export function showEvents(list, events) {
  const wanted = new Set(events.map((event) => event.event_id));
  for (const item of [...list.children].filter((each) => !wanted.has(each.eventId))) {
    closeUps.unobserve(item.firstChild);
    item.remove();
  }
  events.forEach((event, index) => {
    const here = list.children[index] ?? null;
    if (here?.eventId !== event.event_id) list.insertBefore(itemOf(event), here);
  });
}
