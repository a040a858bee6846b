// Every page works without this script. It adds shortcuts, live parts, and a memory for unsent edits.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Storage belongs to one port, unlike a cookie, so it may hold the way from the bare address to the pages.
const base = document.querySelector("base")?.getAttribute("href");
if (base) localStorage.base = base;
else if (localStorage.base && !location.pathname.startsWith(localStorage.base)) location.replace(localStorage.base);

// An element with an id and data-refresh="SECONDS" is replaced by its new self, until that lacks the attribute.
function keepFresh({ id, dataset }) {
  if (!dataset.refresh) return;
  setTimeout(async () => {
    let old = document.getElementById(id);
    if (!old) return;
    try {
      const response = await fetch(dataset.from ?? location.href, { headers: { "X-Refresh": "1" } });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById(id);
      const selecting = !getSelection().isCollapsed && getSelection().containsNode(old, true);
      if (response.ok && fresh) {
        document.title = document.title.replace(/^(\(\d+\) )?/, page.title.match(/^(\(\d+\) )?/)[0]);
        if (!selecting && !old.querySelector(":focus:is(input, textarea, select)") && !fresh.isEqualNode(old)) {
          const following = "follow" in dataset && innerHeight + scrollY >= document.body.scrollHeight - 40;
          old.replaceWith(fresh);
          old = fresh;
          if (following) scrollTo(0, document.body.scrollHeight);
        }
      }
    } catch {
      // hb serve is restarting.
    }
    keepFresh(old);
  }, dataset.refresh * 1000);
}
all("[data-refresh]").forEach(keepFresh);

// Sending one card reloads the page, which must not cost the edits of the others.
for (const box of all("textarea[data-keep]")) {
  const kept = JSON.parse(sessionStorage.getItem(box.dataset.keep));
  if (kept?.from === box.defaultValue) box.value = kept.text;
}
addEventListener("input", ({ target: box }) => {
  if (box.dataset.keep) sessionStorage.setItem(box.dataset.keep, JSON.stringify({ from: box.defaultValue, text: box.value }));
});

function step(by) {
  const stops = all("[data-stop]");
  const next = stops[Math.max(0, stops.indexOf(document.activeElement.closest("[data-stop]")) + by)];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

// A key presses the control with that data-key: the one in the point or card that has the focus, or one that belongs to neither.
function press(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const focused = document.activeElement.closest("[data-stop]");
  const control = focused?.querySelector(selector) ?? all(selector).find((c) => !c.closest("form[data-stop], .point"));
  if (control?.matches("textarea")) control.focus();
  else control?.click();
  return control;
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("textarea, select, input:not([type=checkbox])");
  if (event.repeat && key !== "j" && key !== "k") return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter" && press("send")) event.preventDefault();
  } else if (typing) {
    if (key === "Escape") target.closest("[data-stop]")?.focus();
  } else if (event.altKey) {
    // The browser's.
  } else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (/^[1-9]$/.test(key)) all(".top .tabs a")[key - 1]?.click();
  else if (press(key)) event.preventDefault();
});
