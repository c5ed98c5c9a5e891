"""The one function that makes the prompt for an answer. It is pure: the same material gives the same prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, get_args

from shared.budget.ceiling import Budget
from shared.models.protocols import Tokenizer
from shared.prompt import sections
from shared.prompt.material import Compiled, Material, Round
from shared.prompt.selection import Selection, select
from shared.prompt.slices import evidence, in_reading_order
from shared.types.chat import Message, Prompt, Role
from shared.types.evidence import Line
from shared.types.problem import Problem
from shared.types.turn import LeftOut, LoadedSlice


def compile_prompt(material: Material, budget: Budget, tokenizer: Tokenizer, rounds: Sequence[Round] = ()) -> Compiled:
    count = cache(tokenizer.count)
    room = check_fixed_parts(material, budget, tokenizer)
    while True:
        chosen = select(material, rounds, room, count) if room > 0 else Selection()
        prompt, parts = _assemble(material, chosen)
        tokens = tokenizer.count_prompt(prompt)
        if tokens <= budget.room_tokens:
            break
        room -= tokens - budget.room_tokens

    counts = {name: count(text) for name, text in parts.items() if text}
    if prompt.tools:
        counts["tools"] = tokens - tokenizer.count_prompt(prompt.model_copy(update={"tools": ()}))
    left_out = list(_left_out(material, rounds, chosen))
    shown = [*chosen.slices, *(piece for one in chosen.rounds for piece in one.slices)]
    return Compiled(
        prompt=prompt,
        tokens=tokens,
        status=budget.status(tokens, needs_cut=_needs_cut(material, chosen)),
        sections=counts | {"framing": tokens - sum(counts.values())},
        slices=tuple(
            LoadedSlice(ref=piece.ref, lines=len(piece.lines), tokens=count(evidence(piece, material.today)))
            for piece in shown
        ),
        left_out=(*material.left_out, *left_out),
        sources=tuple(_sources(material, chosen)),
        restated=tuple(name for one in chosen.rounds for name in one.restated),
        data_keys=tuple(dict.fromkeys(key for p in shown if p.lines and p.kind != "map" for key in p.dataset_ids)),
        coverage=_coverage(material, chosen),
        statements=tuple(piece.statement for piece in shown if piece.statement),
        caveats=tuple(dict.fromkeys(f"{piece.source}: {note}" for piece in shown for note in piece.caveats)),
    )


def as_sent(prompt: Prompt, budget: Budget, tokenizer: Tokenizer) -> Compiled:
    """A prompt that someone else built, measured and no more."""
    tokens = tokenizer.count_prompt(prompt)
    counts = {
        role: sum(tokenizer.count(m.content) for m in prompt.messages if m.role == role) for role in get_args(Role)
    }
    numbered = enumerate(prompt.messages, 1)
    return Compiled(
        prompt=prompt,
        tokens=tokens,
        status=budget.status(tokens, needs_cut=tokens > budget.room_tokens),
        sections=counts | {"framing": tokens - sum(counts.values())},
        slices=(),
        left_out=(),
        sources=tuple(Line(text=one.content, ref=f"message:{n}") for n, one in numbered if one.role != "assistant"),
        data_keys=(),
    )


def check_fixed_parts(material: Material, budget: Budget, tokenizer: Tokenizer) -> int:
    """Returns the room that is left by what is never trimmed, or refuses with the count."""
    prompt, parts = _assemble(material, Selection())
    tokens = tokenizer.count_prompt(prompt)
    if tokens <= budget.room_tokens:
        return budget.room_tokens - tokens
    counts = {name: tokenizer.count(text) for name, text in parts.items() if text}
    counts["tools and framing"] = tokens - sum(counts.values())
    items = ", ".join(f"{name} {count}" for name, count in counts.items())
    raise Problem(
        422,
        "over_ceiling",
        f"What is never trimmed takes {tokens} tokens ({items}), and the ceiling allows {budget.room_tokens}.",
        "Shorten the instructions or rules, or raise `budget.max_prompt_tokens` or `budget.max_fill`.",
    )


def _assemble(material: Material, chosen: Selection) -> tuple[Prompt, dict[str, str]]:
    recent = sections.recent(reversed(chosen.exchanges))
    steps = [message for one in chosen.rounds for message in one.messages]
    last = {
        # First, since beside the question a small model takes today's date for the answer.
        "date": sections.setting(material.today, material.subject),
        "recall": sections.earlier(chosen.recalled),
        "evidence": "\n".join(evidence(piece, material.today) for piece in in_reading_order(chosen.slices)),
        "notes": sections.inert("\n".join([*_partial_note(material, chosen), *material.notes])),
        "facts": sections.facts(chosen.facts, len(material.facts) - len(chosen.facts)),
        "rules": sections.rules(material.rules),
        "question": _question(material, beside_evidence=bool(chosen.slices)),
    }
    unanswered = [recent.pop().content] if recent and recent[-1].role == "user" else []
    blocks = [text for text in (*unanswered, *last.values()) if text]
    texts = (
        ["\n\n".join(blocks[:-1]), blocks[-1]] if material.message_apart and material.message else ["\n\n".join(blocks)]
    )
    asking = [Message(role="user", content=text) for text in texts]
    system = [Message(role="system", content=material.instructions)] if material.instructions else []
    parts = {
        "instructions": material.instructions,
        "recent": "\n".join([*(message.content for message in recent), *unanswered]),
        **last,
        "steps": "\n".join(message.content for message in steps),
    }
    return Prompt(
        messages=(*system, *recent, *asking, *steps),
        tools=material.tools,
        response_schema=material.response_schema,
        parameters=material.parameters,
    ), parts


def _needs_cut(material: Material, chosen: Selection) -> bool:
    """The most needed evidence was cut, or what matched was and the model has no tool to fetch the rest."""
    lead = next((piece for piece in material.slices[:1] if piece.kind not in ("map", "inventory")), None)
    rows = next((piece for piece in chosen.slices if piece.kind == "rows"), None)
    is_short = any(piece and piece.more for piece in (lead, rows))
    return (lead is not None and lead not in chosen.slices[:1]) or (is_short and not _can_read(material))


def _can_read(material: Material) -> bool:
    return {"query", "read"} <= {tool.name for tool in material.tools}


def _coverage(material: Material, chosen: Selection) -> Literal["whole", "partial"] | None:
    shown = [*chosen.slices, *(piece for one in chosen.rounds for piece in one.slices)]
    whole = {key for piece in shown if piece.is_whole for key in piece.dataset_ids}
    return None if not material.data_keys else "whole" if whole.issuperset(material.data_keys) else "partial"


def _partial_note(material: Material, chosen: Selection) -> list[str]:
    """It goes with the evidence: where none of that fits, it would only take room that is never given back."""
    if _coverage(material, chosen) != "partial" or not chosen.slices:
        return []
    return [sections.PARTIAL + (f" {sections.READ_MORE}" if _can_read(material) else "")]


def _question(material: Material, *, beside_evidence: bool) -> str:
    if material.message_apart or not beside_evidence or "?" not in material.message:
        return material.message
    return f"Question: {material.message}"


def _left_out(material: Material, rounds: Sequence[Round], chosen: Selection) -> Iterator[LeftOut]:
    held, shown = Counter[str](), Counter[str]()
    for counter, pieces in ((held, material.slices), (shown, chosen.slices)):
        for piece in pieces:
            counter[piece.ref] += len(piece.lines) + (piece.more if counter is held else 0)
    cuts = list((held - shown).items())
    cuts += [("facts", len(material.facts) - len(chosen.facts))]
    cuts += [("recent turns", len(material.exchanges) - len(chosen.exchanges))]
    cuts += [("tool steps", sum(one not in chosen.rounds for one in rounds))]
    return (LeftOut(what=what, count=count, reason="budget") for what, count in cuts if count)


def _sources(material: Material, chosen: Selection) -> Iterator[Line]:
    for piece in [*chosen.slices, *(piece for one in chosen.rounds for piece in one.slices)]:
        yield from piece.lines
        said = (piece.source, piece.heading, *piece.notes, *piece.caveats)
        yield from (Line(text=text, ref=piece.ref) for text in said if text)
        yield from (
            Line(text=text, ref=ref) for text, ref in {one.heading: one.ref for one in piece.lines}.items() if text
        )
    yield from chosen.facts
    for item in [*chosen.recalled, *(item for exchange in chosen.exchanges for item in exchange)]:
        if item.entry.role != "assistant":
            ref = f"message:{item.number + 1}" if item.entry.imported else f"turn:{item.entry.turn}"
            yield Line(text=f"{item.entry.at.date()}: {item.entry.text}", ref=ref)
    yield from (Line(text=rule, ref="rules") for rule in material.rules)
    yield Line(text=material.instructions, ref="instructions")
    yield Line(text=sections.setting(material.today, material.subject), ref="session")
    yield Line(text=material.message, ref="message")
