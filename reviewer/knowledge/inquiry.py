"""One question's way through the model: summarise, decide, rewrite, search, condense, answer, check."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from reviewer.assets.templates import Templates
from reviewer.context.background import Level
from reviewer.context.intent import shown_intent
from reviewer.context.notebooks import source_view
from reviewer.context.view import ChangeView
from reviewer.domain import Change, Observer, Step, estimate_tokens
from reviewer.domain.filekinds import is_private
from reviewer.domain.limits import MAX_SOURCE_CHARACTERS
from reviewer.knowledge.answer import Answer
from reviewer.knowledge.citations import AnswerStream, Citer, spelled_out
from reviewer.knowledge.library import Library
from reviewer.knowledge.passages import Passage
from reviewer.knowledge.stages import Stages, task
from reviewer.knowledge.tool import search_tool
from reviewer.llm.model import Model
from reviewer.llm.tool_loop import ToolLoop
from reviewer.llm.toolbox import Toolbox
from reviewer.llm.tools import repository_tools
from reviewer.rules.origins import Origins
from reviewer.secrets.masked_change import masked
from reviewer.secrets.masking import mask
from reviewer.settings.schema import Settings

CANDIDATES = 10
_MOST_ROOM = 20_000  # Tokens. More in a prompt costs more and answers no better.
_INSTRUCTION_TOKENS = 900
_MOST_FILES = 40
_UNCHECKED = "This answer could not be checked against its sources."


@dataclass(frozen=True)
class Transcript:
    """The conversation so far, as text. The first turn may be a summary of earlier ones."""

    turns: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join(self.turns)

    def after(self, question: str, answer: Answer) -> "Transcript":
        return Transcript((*self.turns, f"Question: {question}\nAnswer: {spelled_out(answer.text, answer.citations)}"))


@dataclass
class Inquiry:
    """`history` and `unchecked` hold what was reached, for when the run is cut short."""

    model: Model
    change: Change
    library: Library
    settings: Settings
    templates: Templates
    observe: Observer
    history: Transcript
    question: str
    about: str
    unchecked: Answer | None = None

    async def run(self, stream: AnswerStream, stored: Answer | None = None) -> Answer:
        """`stored` answers a question that sounds alike. Only the model can tell whether it asks the same."""
        values = {"question": self.question, "about": self.about, "language": chosen_language(self.settings)}
        stages = Stages(self.model, self.templates, self.observe, **values)
        async with self.model:
            if stored and stored.earlier_question and await stages.is_same_as(stored.earlier_question):
                return stored
            await self._shorten_history(stages)
            history = self.history.text
            searched = self.library.has_docs and await stages.needs_search(history)
            found = self._search(await stages.queries(history)) if searched else []
            sources = _fitting(await stages.condense(history, found), self._room // 2) if found else []
            change, shown = await asyncio.to_thread(self._shown_change)
            citer = Citer(change.new, sources)
            docs = [search_tool(self.library.search)] if self.library.has_docs else []
            loop = ToolLoop(
                self.model,
                self.templates,
                Toolbox(
                    [*repository_tools(change, self.model.endpoint.result_characters), *docs],
                    self.model.endpoint.result_characters,
                ),
                lambda tools: stages.prompt("answer", history=history, sources=sources, change=shown, tools=tools),
                task="answer",
                rounds=self.settings.max_rounds,
                json_mode=False,
            )
            with task(self.observe, "answer"):
                reply = await loop.answer(on_text=lambda text: stream.draft(text, lambda so: citer.cite(mask(so)).text))
            cited = citer.cite(mask(reply.strip()))
            stream.show(cited.text)
            notices = [f"The model cited [{text}], which could not be verified." for text in cited.unverified[:5]]
            self.unchecked = Answer(
                cited.text, cited.citations, (*notices, _UNCHECKED), model=self.model.endpoint.model
            )
            claims = await stages.unsupported(cited, history, shown)
        if claims is None:
            return self.unchecked
        notices += [f"The sources do not support this: {claim}" for claim in claims]
        return replace(self.unchecked, notices=tuple(notices))

    @property
    def _room(self) -> int:
        """Tokens for material: half for passages, a quarter for the change, a fifth for the history."""
        endpoint = self.model.endpoint
        fixed = endpoint.reply_room + _INSTRUCTION_TOKENS + estimate_tokens(self.question + self.about)
        return max(min(endpoint.window - fixed, _MOST_ROOM), 400)

    async def _shorten_history(self, stages: Stages) -> None:
        limit = self._room // 5
        if estimate_tokens(self.history.text) <= limit:
            return
        turns = self.history.turns
        last = turns[-1:] if estimate_tokens(turns[-1]) <= limit // 2 else ()
        earlier = Transcript(turns[: len(turns) - len(last)]).text
        summary = await stages.summarise(_ending(earlier, self._room))
        self.history = Transcript((f"Earlier: {_ending(summary or earlier, limit // 2 - 10)}", *last))

    def _search(self, rewritten: Sequence[str]) -> list[Passage]:
        """The question as asked is always one of the queries."""
        queries = list(dict.fromkeys([self.question, *rewritten]))
        call = {"name": "search_docs", "arguments": json.dumps({"queries": queries}, ensure_ascii=False)}
        with task(self.observe, "search"):
            self.observe(Step("tool", "search", f"search_docs {call['arguments']}", call))
            found = self.library.search_all(queries, CANDIDATES)
            result = "\n".join(f"{passage.place} {passage.heading}" for passage in found)
            self.observe(Step("observation", "search", data={**call, "result": result}))
        return _fitting(found, self._room * 3 // 4)

    def _shown_change(self) -> tuple[Change, str]:
        """The masked change, and as much of it as the prompt has room for. Files that the asker names come first."""
        origins = Origins(self.change.base_files or self.change.trusted, self.change)
        files = [
            file
            for file in self.change.files
            if not (file.unread or is_private(file.path) or origins.kind(file.path))
            and len(file.old_text + file.new_text) <= MAX_SOURCE_CHARACTERS
        ]
        files.sort(key=lambda file: file.path.rpartition("/")[2] not in self.question + self.about)
        change = masked(replace(self.change, files=tuple(map(source_view, files[:_MOST_FILES]))))
        if not self.change.files:
            return change, ""
        level: Level = "none" if self.settings.context == "none" else "functions"
        parts = ChangeView(change.files, change.new, None, level, self.templates).parts(self._room // 4)
        parts.sort(key=lambda part: change.files[0].path not in part.paths)
        return change, self.templates.render(
            "ask/change.j2",
            code=parts[0].text_after(shown_intent(change.intent, self._room // 24)) if parts else "",
            paths=json.dumps([file.path for file in self.change.files[:_MOST_FILES]], ensure_ascii=False),
            count=len(self.change.files),
            partial=len(parts) > 1 or len(change.files) < len(self.change.files),
        )


def chosen_language(settings: Settings) -> str | None:
    """None unless someone set it: the answer is then in the question's language."""
    return settings.language if "language" in settings.model_fields_set else None


def _fitting(passages: Sequence[Passage], room: int) -> list[Passage]:
    """The first passages that fit, and at least one."""
    totals = accumulate(estimate_tokens(passage.place + passage.heading + passage.numbered) for passage in passages)
    return [passage for passage, total in zip(passages, totals, strict=True) if total <= room] or list(passages[:1])


def _ending(text: str, tokens: int) -> str:
    return text.encode()[-3 * tokens :].decode(errors="ignore")
