
// The Ask pane: conversations, the finding that they are about, and citations.

let conversation = null; // The last one in the pane: its id, review, base and head.
let subject = null; // The fingerprint of the finding that questions are about.

function showConversations(conversations) {
  $("chat").replaceChildren();
  setConversation(null);
  for (const { turns, ...kept } of conversations) {
    $("chat").append(conversationHeading(kept.about));
    for (const { question, answer } of turns) showAnswer(addTurn(question), answer);
    setConversation(kept);
  }
  $("chat").scrollTop = $("chat").scrollHeight;
}

function setConversation(next) {
  conversation = next;
  $("new-conversation").hidden = !conversation;
}

function conversationHeading(about) {
  const opening = $("chat").querySelector(".range") ? "New conversation about" : "About";
  return make("p", "range", `${opening} ${about}`);
}

function setSubject(fingerprint) {
  const finding = [...document.querySelectorAll(".finding")].find((card) => card.dataset.fingerprint === fingerprint);
  subject = finding ? fingerprint : null;
  $("subject").hidden = !finding;
  if (finding) $("subject-name").textContent = `About ${finding.dataset.rule} at ${finding.dataset.place}`;
  editAddress((query) => (subject ? query.set("finding", subject) : query.delete("finding")));
}

function offerAskWhy(finding) {
  const { rule, place, fingerprint } = finding.dataset;
  const askWhy = () => {
    setSubject(fingerprint);
    ask(`Why does ${place} break ${rule}?`);
  };
  finding.querySelector("header").append(button("link explain", "Ask why", askWhy));
}

// Returns what the next question is about: the review on show, unless the fields now name another range.
function nextTopic() {
  if (review && (subject || sameRange(review, chosenRange()))) {
    return { review: review.id, base: review.base, head: review.head };
  }
  return { review: null, ...chosenRange() };
}

async function ask(question) {
  await loading;
  if (running) return;
  foldChat(false);
  const topic = nextTopic();
  const continues = conversation && conversation.review === topic.review && sameRange(conversation, topic);
  const body = { question, finding: subject, conversation: continues ? conversation.id : null, ...topic };
  const reply = addTurn(question);
  reply.classList.add("busy");
  $("chat").scrollTop = $("chat").scrollHeight;
  try {
    await post("/api/ask", body, {
      text: ({ text }) => following($("chat"), () => reply.append(visible(text))),
      answer: (given) =>
        following($("chat"), () => {
          if (!continues) beginConversation(given.conversation, reply.parentElement);
          showAnswer(reply, given.answer);
        }),
    });
  } catch (error) {
    const className = error instanceof Stopped ? "warning" : "error";
    following($("chat"), () => reply.append(make("p", className, error.message)));
    if (error.message.startsWith("No such conversation")) setConversation(null);
  }
  reply.classList.remove("busy");
}

function beginConversation(begun, firstTurn) {
  firstTurn.before(conversationHeading(begun.about));
  setConversation(begun);
  if (!begun.review) editAddress((query) => query.append("conversation", begun.id)); // A review brings its own.
}

// Adds a question to the pane, and returns the element for its answer.
function addTurn(question) {
  const reply = make("div", "answer");
  $("chat").append(make("div", "", make("p", "question message", question), reply));
  return reply;
}

function showAnswer(reply, { html, citations, notices, earlier_question, failure }) {
  const prose = make("div", "prose");
  prose.innerHTML = html; // Rendered by the server, with no raw HTML, image or link.
  for (const mark of prose.querySelectorAll("[data-citation]")) {
    mark.onclick = () => showSource(citations.find(({ number }) => String(number) === mark.dataset.citation));
  }
  const sources = make("ul", "sources");
  for (const citation of citations) {
    const label = `[${citation.number}] ${placeOf(citation)}`;
    sources.append(make("li", "", button("link", label, () => showSource(citation))));
  }
  reply.replaceChildren(prose, sources);
  if (failure) reply.prepend(make("p", "error", failure));
  if (earlier_question) reply.append(make("p", "warning", `The stored answer to: ${earlier_question}`));
  for (const notice of notices) reply.append(make("p", "warning", notice));
}

// On a small screen, the conversation can give its room back to the report.
function foldChat(folded) {
  $("chat").classList.toggle("folded", folded);
  $("fold-chat").textContent = folded ? "Show" : "Hide";
}

function placeOf({ path, start, end }) {
  return end > start ? `${path}:${start}-${end}` : `${path}:${start}`;
}

function showSource(citation) {
  const lines = citation.text.split("\n");
  const row = (line, index) => make("div", "row", make("i", "", citation.start + index), make("code", "", line));
  $("source-place").textContent = visible(placeOf(citation));
  $("source-note").textContent = citation.shortened ? `Shortened: it stops at line ${citation.start + lines.length - 1}.` : "";
  $("source-lines").replaceChildren(...lines.map(row));
  $("source").showModal();
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  ask(event.target.elements.question.value);
  event.target.reset();
};
$("new-conversation").onclick = () => {
  setConversation(null);
  setSubject(null);
  $("chat").append(make("p", "quiet", "Your next question starts a new conversation."));
  $("chat").scrollTop = $("chat").scrollHeight;
  $("ask").elements.question.focus();
};
$("fold-chat").onclick = () => foldChat(!$("chat").classList.contains("folded"));
$("clear-subject").onclick = () => setSubject(null);
$("close").onclick = () => $("source").close();
