"use strict";
// Conveniences for the server-rendered pages. Offsets that the server sees are in code points, not UTF-16 units.

const TYPING_DELAY_MS = 400;
const POLL_INTERVAL_MS = 600;

// Fetches a page, and returns its element with the given id; null if the server does not answer with one.
async function fetchElement(id, url, options) {
  const text = await fetch(url, options).then((response) => response.text(), () => "");
  return new DOMParser().parseFromString(text, "text/html").getElementById(id);
}

function bindCompletion() {
  const list = document.body.appendChild(Object.assign(document.createElement("datalist"), { id: "concepts" }));
  for (const input of document.querySelectorAll("[data-complete]")) {
    input.setAttribute("list", list.id);
    input.addEventListener("input", async () => {
      const query = input.value;
      const response = await fetch(`/concepts?${new URLSearchParams({ q: query, scope: input.dataset.complete })}`).catch(() => null);
      const options = response?.ok ? await response.json() : [];
      if (query === input.value) list.replaceChildren(...options.map(({ value, hint }) => new Option(hint, value)));
    });
  }
}

function bindForms() {
  document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());
  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-slow]")) setTimeout(() => (document.getElementById("slow").hidden = false), 1000);
  });
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
    if (key === "Escape") for (const menu of document.querySelectorAll(".menu, .filters details")) menu.open = false;
  });
  // Empty fields would clutter a URL that is meant to be shared.
  document.addEventListener("formdata", ({ formData, target }) => {
    const entries = target.method === "get" ? [...formData] : [];
    for (const [name] of entries) formData.delete(name);
    for (const [name, value] of entries) if (value) formData.append(name, value);
  }, true);
}

function bindUpload(input) {
  input.addEventListener("change", () => {
    const [file] = input.files;
    if (!file) return;
    const status = input.form.querySelector("[role=status]");
    const isTooLarge = file.size > input.dataset.limit * 1e6;
    status.className = isTooLarge ? "error" : "muted";
    status.textContent = isTooLarge ? `${file.name} is over ${input.dataset.limit} MB. Add it with kg build.` : `Reading ${file.name}…`;
    if (!isTooLarge) input.form.submit();
  });
}

async function pollProgress(element) {
  while ("running" in element.dataset) {
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    const latest = await fetchElement("progress", "/progress");
    if (!latest) return element.replaceChildren("The workbench does not answer. Reload this page when it runs again.");
    if (!element.isEqualNode(latest)) element.replaceChildren(...latest.childNodes);
    element.toggleAttribute("data-running", "running" in latest.dataset);
  }
}

function bindReportText(text) {
  const details = document.getElementById("new-step");
  const { quote, start, end } = details.querySelector("form").elements;
  quote.addEventListener("input", () => (start.value = end.value = ""));
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    if (selection.isCollapsed || !text.contains(selection.anchorNode) || !text.contains(selection.focusNode)) return;
    const range = selection.getRangeAt(0);
    const prefix = new Range();
    prefix.setStart(text, 0);
    prefix.setEnd(range.startContainer, range.startOffset);
    quote.value = range.toString().trim();
    start.value = [...(prefix.toString() + range.toString().match(/^\s*/)[0])].length;
    end.value = Number(start.value) + [...range.toString().trim()].length;
    details.open = true;
  });
  text.addEventListener("click", ({ target }) => {
    const step = document.getElementById(`step-${target.closest("[data-step]")?.dataset.step}`);
    if (!step || !getSelection().isCollapsed) return;
    step.open = true;
    step.querySelector("summary").focus();
  });
}

function bindDraft(form) {
  const editor = form.elements.text;
  const advice = document.getElementById("advice");
  let timer;
  async function checkDraft() {
    const text = editor.value;
    const latest = await fetchElement("advice", form.action, { method: "POST", body: new URLSearchParams({ text }) });
    if (text === editor.value) advice.replaceChildren(...(latest?.childNodes ?? ["The draft could not be checked."]));
  }
  editor.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(checkDraft, TYPING_DELAY_MS);
  });
  advice.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-start]")) return;
    const characters = [...editor.value];
    const [start, end] = [target.dataset.start, target.dataset.end].map((offset) => characters.slice(0, offset).join("").length);
    // The advice may be for an earlier state of the draft.
    if (editor.value.slice(start, end) === target.dataset.text) editor.setRangeText(target.value, start, end, "select");
    editor.focus();
    checkDraft();
  });
}

bindCompletion();
bindForms();
for (const [selector, bind] of [[".drop input", bindUpload], ["#progress", pollProgress], [".report-text", bindReportText], ["#draft", bindDraft]]) {
  document.querySelectorAll(selector).forEach(bind);
}
