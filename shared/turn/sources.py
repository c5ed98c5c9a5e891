"""What a step's reply may be traced to."""

from collections.abc import Iterator, Sequence

from clearhead.core.grounding.arguments import ECHO_CHARS, less_echoes
from clearhead.core.types.evidence import Line
from clearhead.core.window.items import Item
from shared.turn.history import Conversation
from shared.turn.records import CompiledPrompt
from shared.turn.turn import Turn

_CHARS_A_TOKEN = 3


class TurnSources:
    """At first, the additions since the last restart, folded or not, and the messages that the prompt shows whole."""

    def __init__(self, turn: Turn, compiled: CompiledPrompt) -> None:
        self._turn, self._compiled, self._conversation = turn, compiled, Conversation(turn)
        self._weave = self._conversation.since_restart()
        self.notes = self._weave.sources
        self.lines = list(self._lines({ref for first, last in compiled.whole for ref in range(first, last + 1)}))

    def widen(self) -> bool:
        """To the whole session, for a value that has not been found. Says whether that has more."""
        if self._turn.view.buffer_start:
            self._weave = self._conversation.everything()
            self.notes = self._weave.sources
        before, self.lines = self.lines, list(self._lines(None))
        return len(self.lines) > len(before)

    @property
    def earlier(self) -> Sequence[Item]:
        """The messages of imported agents, whose calls the model may repeat. Its own may have been refused."""
        return [item for item in self._weave.items if item.ref in self._weave.entries]

    @property
    def for_calls(self) -> list[Line]:
        """The lines, less what a short result only repeats of its own call."""
        calls = {call.id: call for item in self._weave.items for call in item.message.tool_calls}
        short = (note for note in self.notes if note.loaded and note.loaded.tokens <= ECHO_CHARS // _CHARS_A_TOKEN)
        answering = {id(line): calls[note.anchor] for note in short if note.anchor in calls for line in note.sources}
        return [
            Line(text=less_echoes(line.plain, answering[id(line)]), ref=line.ref) if id(line) in answering else line
            for line in self.lines
        ]

    @property
    def are_given(self) -> bool:
        """Without data, facts or a tool's result, the model answers from what it knows."""
        has_results = any(one.role == "tool" for one in self._compiled.prompt.messages)
        return has_results or any(note.section in ("evidence", "facts") for note in self.notes)

    def _lines(self, refs: set[int] | None) -> Iterator[Line]:
        frame = self._turn.frame
        yield from self._weave.told(refs)
        yield from (line for note in self.notes for line in note.sources)
        yield from self._compiled.sources
        yield Line(text=frame.instructions, ref="instructions")
        yield Line(text=frame.message, ref="message")
        if self._turn.needs.remark:
            yield Line(text=self._turn.needs.remark, ref="message")
