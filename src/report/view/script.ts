/**
 * All that runs in the browser: it holds the token, and puts what the server has rendered in its place.
 *
 * The token lives in one variable. Storage and cookies belong to the origin, and so to every script on the site.
 */
export const SCRIPT = `
(() => {
  const form = document.querySelector("form");
  const main = document.querySelector("main");
  const tools = document.querySelector("header [role=group]");
  const say = (text) => { document.getElementById("status").textContent = text; };
  const parts = [...main.querySelectorAll("[data-part]")];
  const turns = {};
  let token = "";
  let days = "1";

  function show(open) {
    form.hidden = open;
    main.hidden = tools.hidden = !open;
    if (open) return;
    token = "";
    for (const part of parts) part.replaceChildren();
    form.elements[0].focus();
  }

  async function ask(path, method = "GET", body) {
    const headers = { authorization: "Bearer " + token, ...(body && { "content-type": "application/json" }) };
    const response = await fetch("/.crawlvet/" + path, { method, headers, body: body && JSON.stringify(body) });
    if (response.ok) return response;
    if (response.status === 401) show(false);
    const problem = await response.json().catch(() => ({}));
    throw new Error(problem.detail ?? "The server answered " + response.status + ".");
  }

  // The other parts still work, and an empty space would read as "no warnings".
  function failedPart(error) {
    const notice = Object.assign(document.createElement("p"), { className: "notice warning" });
    notice.textContent = "This part could not be loaded. " + error.message + " Update tries again.";
    return notice.outerHTML;
  }

  async function load(name) {
    const turn = (turns[name] = {});
    const markup = await ask("parts/" + name + "?days=" + days).then((response) => response.text(), failedPart);
    if (turn !== turns[name] || token === "") return;
    const focused = document.activeElement.id;
    main.querySelector("[data-part=" + name + "]").innerHTML = markup;
    document.getElementById(focused)?.focus({ preventScroll: true });
  }

  const loadAll = () => Promise.all(parts.map((part) => load(part.dataset.part)));

  function mayEnforce() {
    const warnings = [...main.querySelectorAll("[data-part=verdict] .warning")].map((one) => one.textContent);
    return confirm([...warnings, "Start turning requests away?"].join("\\n\\n"));
  }

  async function setMode(mode) {
    const status = await (await ask("api/mode", "PUT", { mode })).json();
    await load("mode");
    say((status.mode === "enforce" ? "Enforcing." : "Logging only.") + " Other instances follow within 90 seconds.");
  }

  async function refresh(id) {
    const failed = new Map();
    for (let known = -1; known < failed.size; ) {
      known = failed.size;
      const { sources, remaining } = await (await ask("api/refresh", "POST", { id })).json();
      for (const source of sources) failed.set(source.id, source.outcome === "failed");
      if (failed.size >= sources.length + remaining) break;
      say("Checked " + failed.size + " of " + (sources.length + remaining) + "…");
      // KV takes one write a second to a key.
      await new Promise((resolve) => setTimeout(resolve, 1100));
    }
    await Promise.all([load("sources"), load("findings")]);
    say("Checked " + failed.size + "; " + [...failed.values()].filter(Boolean).length + " failed.");
  }

  let clearing;
  async function run(work) {
    if (main.ariaBusy === "true") return;
    main.ariaBusy = "true";
    clearTimeout(clearing);
    say("");
    try {
      await work();
      clearing = setTimeout(say, 8000, "");
    } catch (error) {
      say(error.message);
    }
    main.ariaBusy = "false";
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    token = form.elements[0].value.trim();
    run(async () => {
      await ask("api/status");
      show(true);
      form.reset();
      await loadAll();
    });
  });

  document.addEventListener("click", ({ target }) => {
    const { id, dataset } = target.closest("button") ?? { dataset: {} };
    if (id === "lock") show(false);
    else if (id === "update") run(loadAll);
    else if (dataset.days) run(() => ((days = dataset.days), load("traffic")));
    else if ("refresh" in dataset) run(() => refresh(dataset.refresh || undefined));
    else if (dataset.mode && (dataset.mode === "log" || mayEnforce())) run(() => setMode(id === "reset" ? null : dataset.mode));
  });
})();
`;
