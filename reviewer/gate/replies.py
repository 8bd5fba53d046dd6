"""Replies to commands: the answer to a question, and how to write a command."""

from reviewer.domain.errors import ReviewerError
from reviewer.gate.checkout import fetched
from reviewer.gate.commands import Command
from reviewer.gate.publisher import Publisher
from reviewer.gate.reviewing import Options, Result
from reviewer.gate.text import error_text, render
from reviewer.report import escape


def refusal_text(reason: str) -> str:
    return f"**Refused.** {escape.markdown_text(reason)}"


def usage_text(command: Command, head: str) -> str:
    return render("gate/usage.md.j2", verb=command.verb, text=command.text, head=head)


def answer_question(publisher: Publisher, options: Options, command: Command) -> Result:
    from reviewer.gate.answers import answer_text

    if publisher.has_replied(command):
        return Result("The question was already answered.")
    state = publisher.read()
    try:
        with fetched(state.pull, state.pull.head) as checkout:
            text = answer_text(command, state, options.prepare(checkout.change()), options.observe)
    except ReviewerError as error:
        publisher.reply(command, render("gate/answer.md.j2", answer=None, failure=error_text(error)))
        raise
    publisher.reply(command, text)
    return Result("Replied to the question.")
