
// The Steps pane: one entry for each task of a review or a question.

const runningTasks = new Map();

function showStep({ kind, task: name, text, data }) {
  if (!name) return;
  if (!runningTasks.has(name)) {
    runningTasks.set(name, make("li", "task busy", make("header", "", make("b", "", name), make("span", "quiet"))));
    $("steps").append(runningTasks.get(name));
  }
  const task = runningTasks.get(name);
  task.querySelector(".quiet").textContent = visible(text);
  if (kind === "reply" && data.reasoning) task.append(fold(["Reasoning"], data.reasoning));
  if (kind === "observation") {
    task.append(fold([make("b", "", data.name), " ", make("code", "", data.arguments)], data.result));
  }
  if (kind === "checking" || kind === "retry") task.append(make("p", "quiet", text));
  if (kind === "done") {
    task.className = text === "done" ? "task pass" : "task incomplete";
    runningTasks.delete(name);
  }
}

function markTasksStopped() {
  for (const task of runningTasks.values()) {
    task.className = "task";
    task.querySelector(".quiet").textContent = "stopped";
  }
  runningTasks.clear();
}

function fold(label, text) {
  return make("details", "", make("summary", "", ...label), make("pre", "", text));
}
