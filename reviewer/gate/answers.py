"""`/reviewer ask`: answers a question on a pull request, knowing the finding that it is about."""

from functools import partial

from reviewer.assets.templates import Templates
from reviewer.domain import Observer
from reviewer.engine.pipeline import Job
from reviewer.gate.commands import Command, named_finding
from reviewer.gate.state import PullState
from reviewer.gate.text import render
from reviewer.knowledge.ask import Conversation

_LONGEST_ANSWER = 6000  # Escaping can make it several times longer.


def answer_text(command: Command, state: PullState, job: Job, observe: Observer) -> str:
    fingerprint, question = named_finding(command, state.record, state.threads)
    about = ""
    if entry := state.record.outcome.entry(fingerprint):
        finding = entry.finding
        about = f"{finding.rule_id} ({finding.severity}) at {finding.path}:{finding.line}: {finding.message}"
    conversation = Conversation(job.change, job.settings, Templates(job.policy.templates))
    answer = conversation.ask(question or command.text, observe=observe, about=about)
    text = answer.text
    if len(text) > _LONGEST_ANSWER:
        text = text[:_LONGEST_ANSWER] + "…"
    return render(
        "gate/answer.md.j2",
        answer=answer,
        failure=answer.failure,
        parts=text.split("```"),
        link=partial(state.pull.site.link, state.pull.head),
    )
