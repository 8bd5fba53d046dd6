
// The range, the report and the address. The address names all that is on show, so reloading loses nothing.

const fields = $("range").elements;
const homeTitle = document.title;
let review = null; // The one on show: its id, base and head.
let shownQuery = null;
let loading = null; // The latest `load`. A review or question waits for it, or it would wipe them from the page.

function chosenRange() {
  return { base: fields.base.value.trim() || null, head: fields.head.value.trim() || null };
}

function sameRange(first, second) {
  return first.base === second.base && first.head === second.head;
}

function showRange({ base, head }) {
  fields.base.value = base ?? "";
  fields.head.value = head ?? "";
  updateHeadHint();
}

function updateHeadHint() {
  fields.head.placeholder = fields.base.value.trim() ? "HEAD" : "working tree";
}

function editAddress(edit) {
  const address = new URL(location);
  edit(address.searchParams);
  history.replaceState(null, "", address);
  shownQuery = location.search;
}

function goToReview(id) {
  history.pushState(null, "", `/?${new URLSearchParams({ token, review: id })}`);
}

// Shows what the address names. A review that has just ended keeps its live steps, and what was typed meanwhile.
async function load({ justEnded = false } = {}) {
  const query = (shownQuery = location.search);
  const named = new URLSearchParams(query);
  let state;
  try {
    state = await get(`/api/page${query}`);
  } catch (error) {
    showError(error);
    return;
  }
  if (query !== location.search) return; // The reader has moved on.
  showReview(state.review);
  showChoices(state);
  showConversations(state.conversations);
  setSubject(named.get("finding"));
  if (justEnded) return;
  const lost = named.has("review") && !review;
  showError(lost ? new Error("That review is no longer kept. Choose a recent one, or review again.") : null);
  $("steps").replaceChildren();
  review?.steps.forEach(showStep);
  markTasksStopped();
  const range = conversation ?? review;
  if (range) showRange(range);
}

function showReview(next) {
  review = next;
  document.title = review?.title ?? homeTitle;
  $("report").innerHTML = review?.html ?? ""; // The HTML report, escaped by its template.
  document.querySelectorAll(".finding").forEach(offerAskWhy);
  document.querySelector("main").scrollTop = 0;
  $("blank").hidden = Boolean(review);
  $("download").hidden = !review;
  if (review) {
    $("download").href = `/api/review/${review.id}?${new URLSearchParams({ format: "html", token })}`;
    $("download").download = review.file_name;
  }
}

function showChoices({ refs, recent }) {
  $("refs").replaceChildren(...refs.map((ref) => new Option("", ref)));
  const heading = Object.assign(new Option("Recent reviews", ""), { disabled: true });
  $("recent").replaceChildren(heading, ...recent.map(({ id, label }) => new Option(visible(label), id)));
  $("recent").value = review?.id ?? "";
  $("recent").hidden = recent.length === 0;
}

// Shows an error above the report and marks its field. Null clears both.
function showError(error) {
  $("error").hidden = !error;
  $("error").textContent = visible(error?.message ?? "");
  for (const name of ["base", "head"]) fields[name].setAttribute("aria-invalid", error?.field === name);
  $("activity").hidden = true;
}

function showActivity(text, { busy }) {
  $("status").textContent = text;
  $("activity").hidden = false;
  $("progress").hidden = !busy;
}

// Runs a review. What is on show stays until the new report is there.
async function runReview() {
  await loading;
  if (running) return;
  const earlierSteps = [...$("steps").children];
  showError(null);
  showActivity("Reading the change…", { busy: true });
  $("progress").removeAttribute("value");
  $("blank").hidden = true;
  try {
    const result = await post("/api/review", chosenRange(), { step: showProgress });
    earlierSteps.forEach((step) => step.remove());
    goToReview(result.id);
    loading = load({ justEnded: true });
    await loading;
    $("activity").hidden = true;
    if (!document.activeElement.matches("input")) document.querySelector("main").focus();
  } catch (error) {
    if (error instanceof Stopped) showActivity(review ? "Stopped. This is the earlier review." : "Stopped.", { busy: false });
    else showError(error);
    $("blank").hidden = Boolean(review);
  }
}

function showProgress({ kind, text, data }) {
  if (kind === "plan") {
    $("status").textContent = text;
    $("progress").max = data.tasks || 1;
  }
  if (kind === "done") $("progress").value += 1;
}

$("range").onsubmit = (event) => {
  event.preventDefault();
  runReview();
};
fields.base.oninput = updateHeadHint;
$("recent").onchange = () => {
  goToReview($("recent").value);
  loading = load();
};
window.onpopstate = () => {
  if (location.search === shownQuery) return; // Only a link to a finding was followed.
  running?.abort();
  loading = load();
};
if (matchMedia("(max-width: 56rem)").matches) $("steps-pane").open = false;
loading = load();
