
const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const range = $("range").elements;
const tasks = new Map();
let review = null;
let conversation = null;
let running = null;

// Writes out the controls that would reorder text.
function visible(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (control) => `\\u${control.charCodeAt(0).toString(16)}`);
}

// Strings become text nodes, so nothing from the model or the change can be markup.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return element;
}

function button(className, label, onclick) {
  return Object.assign(make("button", className, label), { onclick });
}

// Makes a change to a pane, and follows its end unless the reader has scrolled up.
function following(pane, change) {
  const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
  change();
  if (atEnd) pane.scrollTop = pane.scrollHeight;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s);
      yield [name, JSON.parse(data)];
    }
  }
}

function setRunning(controller) {
  running = controller;
  $("stop").hidden = !running;
  for (const control of document.querySelectorAll(".primary, .explain, #forget")) control.disabled = !!running;
}

// Resolves to the result. Aborting the request is what stops the model.
async function post(path, body, handlers) {
  setRunning(new AbortController());
  try {
    const response = await fetch(path, {
      method: "POST",
      signal: running.signal,
      headers: { Authorization: `Bearer ${token}`, Accept: "text/event-stream", "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error((await response.json()).detail);
    for await (const [name, data] of events(response)) {
      if (name === "result") return data;
      if (name === "error") throw new Error(data.detail);
      if (name === "step" && data.task) following($("steps"), () => showStep(data));
      handlers[name]?.(data);
    }
    throw new Error("The server stopped before it answered.");
  } catch (error) {
    if (running.signal.aborted) throw new Error("Stopped.");
    throw error instanceof TypeError ? new Error("The server is gone. Is `reviewer serve` still running?") : error;
  } finally {
    for (const task of tasks.values()) task.className = "task";
    tasks.clear();
    setRunning(null);
  }
}

function fold(label, text) {
  return make("details", "", make("summary", "", ...label), make("pre", "", text));
}

function showStep({ kind, task: name, text, data }) {
  if (!tasks.has(name)) {
    tasks.set(name, make("li", "task busy", make("header", "", make("b", "", name), make("span", "quiet"))));
    $("steps").append(tasks.get(name));
  }
  const task = tasks.get(name);
  task.querySelector(".quiet").textContent = visible(text);
  if (kind === "reply" && data.reasoning) task.append(fold(["Reasoning"], data.reasoning));
  if (kind === "observation") {
    task.append(fold([make("b", "", data.name), " ", make("code", "", data.arguments)], data.result));
  }
  if (kind === "checking" || kind === "retry") task.append(make("p", "quiet", text));
  if (kind === "done") {
    task.className = text === "done" ? "task pass" : "task incomplete";
    tasks.delete(name);
  }
}

function chosenRange() {
  return { base: range.base.value.trim() || null, head: range.head.value.trim() || null };
}

function forget() {
  conversation = null;
  $("chat").replaceChildren();
  $("forget").hidden = true;
}

async function runReview() {
  review = null;
  forget();
  $("report").replaceChildren();
  $("steps").replaceChildren();
  $("download").hidden = $("hint").hidden = true;
  $("blank").hidden = $("progress").hidden = false;
  $("progress").removeAttribute("value");
  $("status").textContent = "Reading the change…";
  try {
    const result = await post("/api/review", chosenRange(), {
      step({ kind, text, data }) {
        if (kind === "plan") [$("status").textContent, $("progress").max] = [text, data.tasks || 1];
        if (kind === "done") $("progress").value += 1;
      },
      report({ html }) {
        $("report").innerHTML = html; // The one piece of markup: the HTML report, escaped by its template.
      },
    });
    review = result.id;
    $("download").href = `/api/review/${review}?${new URLSearchParams({ format: "html", token })}`;
    $("download").hidden = false;
    $("blank").hidden = true;
    document.querySelectorAll(".finding").forEach(offerExplanation);
    document.querySelector("main").focus();
  } catch (error) {
    $("status").textContent = error.message;
  }
  $("progress").hidden = true;
}

function offerExplanation(finding) {
  const { rule, place, fingerprint } = finding.dataset;
  const explain = () => ask(`Why does ${place} break ${rule}?`, fingerprint);
  finding.querySelector("header").append(button("link explain", "Ask why", explain));
}

async function ask(question, finding = null) {
  const reply = make("div", "answer busy");
  $("chat").append(make("p", "question message", question), reply);
  $("forget").hidden = false;
  reply.scrollIntoView({ block: "nearest" });
  try {
    const answer = await post("/api/ask", { question, finding, conversation, review, ...chosenRange() }, {
      text: ({ text }) => following($("chat"), () => reply.append(visible(text))),
    });
    conversation = answer.conversation;
    following($("chat"), () => showAnswer(reply, answer));
  } catch (error) {
    reply.append(make("p", "warning", error.message));
  }
  reply.classList.remove("busy");
}

function showAnswer(reply, { text, citations, notices, earlier_question, failure }) {
  const cite = (label, citation) => button("link", label, () => showSource(citation));
  const prose = visible(text).split(/(\[\d+\]|(?<!`)`[^`\n]+`)/).map((part) => {
    if (/^`[^`]+`$/.test(part)) return make("code", "inline", part.slice(1, -1));
    const citation = citations.find(({ number }) => part === `[${number}]`);
    return citation ? cite(part, citation) : part;
  });
  const sources = citations.map((citation) => make("li", "", cite(`[${citation.number}] ${placeOf(citation)}`, citation)));
  const warnings = [earlier_question && `The stored answer to: ${earlier_question}`, failure, ...notices].filter(Boolean);
  reply.replaceChildren(...prose, make("ul", "sources", ...sources), ...warnings.map((line) => make("p", "warning", line)));
}

function placeOf({ path, start, end }) {
  return `${path}:${start}${end > start ? `-${end}` : ""}`;
}

function showSource(citation) {
  const row = (line, index) => make("div", "row", make("i", "", citation.start + index), make("code", "", line));
  $("source-place").textContent = visible(placeOf(citation));
  $("source-lines").replaceChildren(...citation.text.split("\n").map(row));
  $("source").showModal();
}

$("range").onsubmit = (event) => {
  event.preventDefault();
  runReview();
};
$("ask").onsubmit = (event) => {
  event.preventDefault();
  ask(event.target.elements.question.value);
  event.target.reset();
};
range.base.oninput = () => (range.head.placeholder = range.base.value.trim() ? "HEAD" : "working tree");
$("range").onchange = () => {
  if (!review) conversation = null; // A conversation stays on the range where it began.
};
$("stop").onclick = () => running.abort();
$("forget").onclick = forget;
$("close").onclick = () => $("source").close();
