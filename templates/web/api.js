
// Requests to the server. One review or question runs at a time.

const token = new URLSearchParams(location.search).get("token");
let running = null; // The AbortController of the running request. Aborting it is what stops the model.

class Stopped extends Error {}

// Makes an Error of the server's refusal. Its words for flags become those of the page's fields.
function refusal({ detail, field }) {
  const message = detail.replace(/(?<=\s)--base( REF)?/g, "the Base field");
  return Object.assign(new Error(message), { field });
}

async function checkStatus(response) {
  if (response.status === 401) throw new Error("The server has restarted. Open the new address that it printed.");
  if (!response.ok) throw refusal(await response.json());
}

function explained(error) {
  return error instanceof TypeError ? new Error("The server is gone. Is “reviewer serve” still running?") : error;
}

async function get(path) {
  try {
    const response = await fetch(path, { headers: { Authorization: `Bearer ${token}` } });
    await checkStatus(response);
    return await response.json();
  } catch (error) {
    throw explained(error);
  }
}

// Posts a request, passes each event to the handler of its name, and resolves to the result.
async function post(path, body, handlers) {
  setRunning(new AbortController());
  try {
    const response = await fetch(path, {
      method: "POST",
      signal: running.signal,
      headers: { Authorization: `Bearer ${token}`, Accept: "text/event-stream", "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    await checkStatus(response);
    for await (const [name, data] of events(response)) {
      if (name === "result") return data;
      if (name === "error") throw refusal(data);
      if (name === "step") following($("steps"), () => showStep(data));
      handlers[name]?.(data);
    }
    throw new Error("The server stopped before it answered.");
  } catch (error) {
    throw running.signal.aborted ? new Stopped("Stopped.") : explained(error);
  } finally {
    markTasksStopped();
    setRunning(null);
  }
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const chunk = await reader.read();
    if (chunk.done) return;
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
  for (const control of document.querySelectorAll(".primary, .explain, #new-conversation, #recent")) {
    control.disabled = Boolean(running);
  }
}

$("stop").onclick = () => running.abort();
