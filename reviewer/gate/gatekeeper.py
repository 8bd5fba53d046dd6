"""One job of the gate: a review, the commands in a comment, or the merge queue."""

from contextlib import suppress

from reviewer.domain.errors import ReviewerError
from reviewer.gate.catching_up import catch_up
from reviewer.gate.commands import Command, written_commands
from reviewer.gate.decisions import clean_reason, is_on_record
from reviewer.gate.host import Comment, HostError
from reviewer.gate.merge_queue import copy_status
from reviewer.gate.publisher import Publisher
from reviewer.gate.replies import answer_question, refusal_text, usage_text
from reviewer.gate.reviewing import Options, Result, review_commit
from reviewer.gate.status import overridden


def run_gate(publisher: Publisher, options: Options) -> Result:
    """Does what the publisher's trigger asks for. Afterwards, also after an error, the publisher has the CI report."""
    trigger = publisher.trigger
    if trigger.queued:
        status = copy_status(publisher, trigger.queued)
        return Result(status.description, status)
    if trigger.comment:
        return _run_commands(publisher, options, trigger.comment)
    head = trigger.head
    if head is None:
        pull = publisher.host.pull_request()
        if pull.closed:
            raise ReviewerError(f"Pull request {pull.number} is closed. Name an open one.")
        head = pull.head
    if not publisher.host.sends_events:
        return catch_up(publisher, options, head)
    return review_commit(publisher, options, head, requested=False)


def _run_commands(publisher: Publisher, options: Options, comment: Comment) -> Result:
    commands = written_commands(comment)
    if not commands:
        return Result("The comment holds no command.")
    if objection := publisher.authority.objection(commands[0]):
        if not publisher.authority.is_outsider(comment.author):
            _refuse(publisher, commands[0], objection)
        return Result(objection)
    commands.sort(key=lambda command: command.verb in ("review", "ask"))  # Decisions wait for no model.
    results = [_run_command(publisher, options, command) for command in dict.fromkeys(commands)]
    verdicts = [result for result in results if result.status]
    return (verdicts or results)[-1]


def _run_command(publisher: Publisher, options: Options, command: Command) -> Result:
    host = publisher.host
    if command.verb == "review":
        return review_commit(publisher, options, host.pull_request().head, requested=True)
    if command.verb == "ask" and command.text:
        return answer_question(publisher, options, command)
    if command.verb in ("dismiss", "override") and (result := _publish_decision(publisher, command)):
        with suppress(HostError):
            host.acknowledge(command.comment)
        return result
    head = host.pull_request().head
    if command.verb == "dismiss" and (cause := publisher.authority.outdated(command, head)):
        reason = f"{cause} If you still mean it, write it again."
        _refuse(publisher, command, reason)
        return Result(reason)
    usage = usage_text(command, head)
    if not publisher.has_replied(command):
        publisher.reply(command, usage)
    return Result(usage.splitlines()[0])


def _refuse(publisher: Publisher, command: Command, reason: str) -> None:
    """Says once why a command was not done. The log has the reason too, so a failure here is no error."""
    with suppress(HostError):
        if not publisher.has_replied(command):
            publisher.reply(command, refusal_text(reason))


def _publish_decision(publisher: Publisher, command: Command) -> Result | None:
    """Publishes a dismissal or an override. Returns None if it does not count."""
    try:
        if not is_on_record(command, publisher.read().record):
            return None
        _, status = publisher.publish()
    except HostError as error:
        if command.verb == "override" and command.text and (result := _override_in_outage(publisher, command)):
            publisher.warn(f"The override is not yet in the summary. {error}")
            return result
        raise
    return Result(status.description if status else "The dismissal is on record.", status)


def _override_in_outage(publisher: Publisher, command: Command) -> Result | None:
    """Sets the status alone, which is all that a hotfix needs. The next job puts the override on record."""
    pull = publisher.host.pull_request()
    head = publisher.authority.overridden_commit(command, pull, first_look=False, in_outage=True)
    if head is None:
        return None
    status = overridden(command.comment.author, clean_reason(command.text))
    publisher.set_status(head, status)
    publisher.add_outputs(verdict="pass")
    return Result(status.description, status)
