// Keeps a page up to date, logs included, by fetching it again. Everything works without this.

const main = document.getElementById("main");
const connection = document.getElementById("connection");
const refreshing = document.getElementById("refreshing");

// Rows must not move under someone who is about to choose one.
const IN_USE = ".rows:hover, .rows:has(:focus-visible), form.fields";

function patchAttributes(shown, fresh) {
  const names = new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open"); // the reader's own choice
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) {
      shown.removeAttribute(name);
    } else if (value !== shown.getAttribute(name)) {
      shown.setAttribute(name, value);
    }
  }
}

// Changes only what differs, which keeps the focus and the scroll positions.
function patch(shown, fresh, isLast) {
  // A button whose meaning has changed must not keep the focus.
  const isOtherButton = shown.nodeName === "BUTTON" && !shown.isEqualNode(fresh);
  if (shown.nodeName !== fresh.nodeName || isOtherButton) {
    shown.replaceWith(fresh);
  } else if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
  } else if (isLast || !shown.matches(IN_USE)) {
    patchAttributes(shown, fresh);
    const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
    before.slice(after.length).forEach((node) => node.remove());
    after.forEach((node, index) => (index < before.length ? patch(before[index], node, isLast) : shown.append(node)));
  }
}

async function refresh() {
  const response = await fetch(location.origin + location.pathname + location.search);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("main");
  patch(main, fresh, !fresh.dataset.refresh);
}

async function follow() {
  refreshing.hidden = !main.dataset.refresh;
  while (main.dataset.refresh) {
    await new Promise((resolve) => setTimeout(resolve, main.dataset.refresh * 1000));
    if (document.hidden || !refreshing.control.checked || getSelection().toString()) continue;
    try {
      await refresh();
      connection.textContent = "";
    } catch {
      connection.textContent = "The gateway does not answer, so this page may be out of date.";
    }
  }
  refreshing.hidden = true;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("find").focus();
  }
});

follow();
