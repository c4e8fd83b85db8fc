// The pages are whole as the server sends them. This adds uploads, progress and small comforts.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const on = (selector, event, act) =>
  all(selector).forEach((each) => each.addEventListener(event, (e) => act(each, e)));
const GONE = "annlab does not answer. Start it again with: annlab app";

function say(text) {
  one("#alert").textContent = text;
  one("#alert").hidden = !text;
}

// The server's answer; or nothing, after its refusal has been shown.
async function post(address, body) {
  say("");
  document.body.ariaBusy = "true";
  try {
    const answer = await (await fetch(address, { method: "POST", body })).json();
    if (!answer.error) return answer;
    say(answer.error);
  } catch {
    say(GONE);
  } finally {
    document.body.ariaBusy = null;
  }
}

function go(address) {
  document.body.ariaBusy = "true";
  location.assign(new URL(address, document.baseURI));
}

// Files

async function upload(zone, file) {
  if (!file) return;
  if (file.size > zone.dataset.limit) {
    const megabytes = (bytes) => `${Math.ceil(bytes / 1e6).toLocaleString("en")} MB`;
    const sizes = `${megabytes(file.size)}; the limit is ${megabytes(zone.dataset.limit)}`;
    return say(`${file.name} has ${sizes}. Use a smaller table.`);
  }
  const answer = await post(`upload?name=${encodeURIComponent(file.name)}`, file);
  if (answer) go(`${zone.dataset.next}path=${encodeURIComponent(answer.path)}`);
}

on(".drop input", "change", async (input) => {
  await upload(input.parentElement, input.files[0]);
  input.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the app to show the file
    const zone = one(".drop");
    zone?.classList.toggle("over", type === "dragover");
    if (zone && type === "drop") upload(zone, event.dataTransfer.files[0]);
  });
}

// Forms

on("form[method=post]", "submit", async (form, event) => {
  event.preventDefault();
  const answer = await post(form.action, new URLSearchParams(new FormData(form, event.submitter)));
  if (answer) go(answer.address);
});
on("select[data-role]", "change", (select) => {
  const query = new URLSearchParams(new FormData(select.form));
  query.set("role", select.value);
  if (select.dataset.for) query.set("for", select.dataset.for);
  if (select.closest(".scroll")) sessionStorage.scrolled = select.closest(".scroll").scrollLeft;
  go(`table?${query}`);
});
on("select[data-live]", "change", (select) => select.form.submit());
// Formulas that are being typed belong to the training too, whether or not they were applied.
on("form[action='start/train']", "formdata", (_, { formData }) =>
  all("textarea").forEach((box) => formData.set(box.name, box.value)),
);

// What follows from the values in a form, which Back restores without an event.
function refresh() {
  const aims = (goal) => ["maximize", "minimize", "hit"].includes(goal.value);
  const several = all("[data-goal]").filter(aims).length > 1;
  for (const goal of all("[data-goal]")) {
    const line = goal.closest(".line");
    const wanted = { value: ["hit", "fix"].includes(goal.value) };
    wanted.low = wanted.high = wanted.importance = several && aims(goal);
    wanted.at_least = wanted.at_most = goal.value !== "fix";
    for (const [key, shown] of Object.entries(wanted)) {
      const box = line.querySelector(`[name^="${key}."]`);
      if (box) box.disabled = !shown;
    }
  }
  for (const box of all(".factors .line input")) if (box.value) box.closest(".line").hidden = false;
  for (const button of all("[data-compare]")) button.disabled = all("[name=run]:checked").length < 2;
}
addEventListener("change", refresh);
addEventListener("pageshow", (event) => {
  document.body.ariaBusy = null;
  if (event.persisted) all("form[autocomplete=off]").forEach((form) => form.reset());
  setTimeout(refresh);
});

on("[data-add]", "click", () => {
  const line = one(".factors .line[hidden]");
  if (!line) return;
  line.hidden = false;
  line.querySelector("input").focus();
});
on("[data-back]", "click", () => (history.length > 1 ? history.back() : go("runs")));
on("#alert", "click", () => say(""));
on("[data-copy]", "click", async (button) => {
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// A wide table opens where it was last changed, or else at its results.
for (const sheet of all(".sheet .scroll")) {
  const target = sheet.querySelector("thead .target");
  const results = sheet.closest(".roles") ? 0 : 2; // the interval's ends follow a prediction
  const end = target ? target.offsetLeft + target.offsetWidth * (1 + results) : 0;
  sheet.scrollLeft = sessionStorage.scrolled ?? end - sheet.clientWidth;
  delete sessionStorage.scrolled;
}

// Jobs

on("[data-cancel]", "click", (button) => post(button.dataset.cancel));

async function follow(card) {
  try {
    const job = await (await fetch(card.dataset.progress)).json();
    if (!job.running) return location.reload();
    one("#line").textContent = job.line;
    one("#printed").textContent = job.printed;
    if (!job.percent) one("progress").removeAttribute("value");
    else one("progress").value = job.percent;
  } catch {
    one("#line").textContent = `${GONE}. The work goes on meanwhile.`;
  }
  setTimeout(follow, 400, card);
}
all("[data-progress]").forEach(follow);
