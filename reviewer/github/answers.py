"""`/reviewer ask`: a question on a pull request, answered with what its thread is about."""

from urllib.parse import quote

from reviewer.assets.templates import Templates
from reviewer.domain import Observer
from reviewer.engine.pipeline import Job
from reviewer.github.board import View
from reviewer.github.commands import Command, named_finding
from reviewer.github.text import render
from reviewer.knowledge.ask import Conversation

_LONGEST_ANSWER = 6000  # Escaping can make it several times longer.


def answer(command: Command, view: View, job: Job, observe: Observer) -> str:
    fingerprint, question = named_finding(command, view.record, view.threads)
    findings = (entry.finding for entry in view.record.outcome.entries if entry.finding.fingerprint == fingerprint)
    about = next((f"{f.rule_id} ({f.severity}) at {f.path}:{f.line}: {f.message}" for f in findings), "")
    conversation = Conversation(job.change, job.settings, Templates(job.policy.templates))
    found = conversation.ask(question or command.text, observe=observe, about=about)
    text = found.text if len(found.text) <= _LONGEST_ANSWER else found.text[:_LONGEST_ANSWER] + "…"
    return render(
        "github/answer.md.j2",
        answer=found,
        failure=found.failure,
        parts=text.split("```"),
        link=lambda cited: f"{view.pull.repository_url}/blob/{job.change.head}/{quote(cited.path)}",
    )
