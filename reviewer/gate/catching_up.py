"""A job on a host that sends no events: it reviews, and does the commands that were written since the last job."""

from dataclasses import replace

from reviewer.domain.errors import ReviewerError
from reviewer.gate.commands import Command, named_finding, written_commands
from reviewer.gate.decisions import Authority, found_at, is_on_record
from reviewer.gate.host import HostError, Status
from reviewer.gate.markers import has_reply
from reviewer.gate.publisher import Publisher
from reviewer.gate.replies import answer_question, refusal_text, usage_text
from reviewer.gate.reviewing import Options, Result, review_commit
from reviewer.gate.state import PullState
from reviewer.gate.status import MAINTAINER_ADVICE, overridden

_MOST_REPLIES = 10  # The next job does the rest.


def catch_up(publisher: Publisher, options: Options, head: str) -> Result:
    """Gives `head` its verdict, and then replies to the commands, also where the review has failed."""
    try:
        result = _verdict(publisher, options, head)
    except ReviewerError:
        _reply_to_commands(publisher, options)
        raise
    _reply_to_commands(publisher, options)
    return result


def _verdict(publisher: Publisher, options: Options, head: str) -> Result:
    state = publisher.read()
    if override := state.record.override(head, state.pull.base):
        try:
            publisher.publish()
        except HostError as error:
            publisher.warn(f"The override is not yet in the summary. {error}")
        status = overridden(override.author, override.reason)
        return Result(status.description, status)
    # No job starts when a draft is marked as ready, or a pull request is reopened. So drafts are reviewed by default,
    # and a job that has no verdict fails.
    result = review_commit(publisher, replace(options, skip_drafts=False), head, requested=False)
    if result.status is None:
        return replace(result, status=Status("error", result.message))
    if result.status.state == "pending":
        status = Status("error", "This draft was not reviewed. Mark it as ready, then retry the job.")
        return Result(status.description, status)
    return replace(result, message=result.message.removesuffix(MAINTAINER_ADVICE))


def _reply_to_commands(publisher: Publisher, options: Options) -> None:
    """Answers each question and each refused command once. A failure here has no say in the verdict."""
    if publisher.comments_refused:
        return
    try:
        state = publisher.read()
        for command in _unanswered(state, publisher.authority)[:_MOST_REPLIES]:
            _reply(publisher, options, command, state)
    except (HostError, ReviewerError) as error:
        publisher.warn(f"Not every command was answered. {error}")


def _unanswered(state: PullState, authority: Authority) -> list[Command]:
    """Returns the commands that were not done and have no reply."""
    unanswered = []
    for comment in state.comments:
        commands = [command for command in dict.fromkeys(written_commands(comment)) if not _is_done(command, state)]
        waiting = [command for command in commands if not has_reply(command.key, state.comments)]
        if waiting and authority.objection(waiting[0]):
            if waiting == commands:  # One reply serves the whole comment.
                unanswered.append(waiting[0])
        else:
            unanswered += [command for command in waiting if command.verb != "review"]
    return unanswered


def _is_done(command: Command, state: PullState) -> bool:
    if command.verb == "review":
        return command not in state.review_requests
    return is_on_record(command, state.record)


def _reply(publisher: Publisher, options: Options, command: Command, state: PullState) -> None:
    if reason := publisher.authority.objection(command) or _why_undecided(command, state, publisher.authority):
        publisher.reply(command, refusal_text(reason))
    elif command.verb == "ask" and command.text:
        try:
            answer_question(publisher, options, command)
        except ReviewerError as error:
            publisher.warn(f"A question was not answered. {error}")
    else:
        publisher.reply(command, usage_text(command, state.pull.head))


def _why_undecided(command: Command, state: PullState, authority: Authority) -> str | None:
    """Returns why a well-formed dismissal or override does not count. Returns None for any other command."""
    fingerprint, reason = named_finding(command, state.record, state.threads)
    if command.verb == "dismiss" and fingerprint and reason:
        commit = found_at(fingerprint, state.record, state.threads)
    elif command.verb == "override" and command.text:
        commit = state.pull.head
    else:
        return None
    cause = authority.outdated(command, commit) or "The command did not count when a job first read it."
    return f"{cause} If you still mean it, write it again and retry the job."
