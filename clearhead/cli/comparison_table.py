"""Lays the demo's two sides next to each other."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from clearhead.cli.terminal import plain
from clearhead.demo.comparison import Answer, Comparison, Side


def comparison_table(comparison: Comparison) -> Group:
    table = Table(show_lines=True)
    for heading in ("Turn", "Appending everything", "Through Clearhead"):
        table.add_column(heading, overflow="fold")
    sides = (comparison.appending, comparison.clearhead)
    for at, question in enumerate(comparison.questions):
        arrived = f"\nArrives: {', '.join(question.data)}" if question.data else ""
        expected = question.expect.text if question.expect else ""
        expected += f" ({question.expect.date})" if question.expect and question.expect.date else ""
        asked = plain(f"{at + 1}. {question.message}") + plain(f"\nExpected: {expected}{arrived}", "dim")
        table.add_row(asked, *(_answer(side.answers[at]) for side in sides))
    table.add_row("Total", *map(_total, sides), style="bold")
    heading = f"{comparison.model}, a window of {comparison.window_tokens:,} tokens, seed {comparison.seed}"
    cached = "With caching: what they would cost in uncached tokens, where a provider caches a prompt's start."
    caveat = "Eight questions are an illustration, not a benchmark. Try another --seed."
    return Group(plain(heading, "bold"), table, plain(cached, "dim"), plain(caveat, "dim"))


def _answer(answer: Answer) -> Text:
    verdict = plain("right", "bold green") if answer.right else plain("wrong", "bold red")
    size = plain(f"  {answer.input_tokens:,} tokens, {answer.fill:.0%} fill\n", "dim")
    flagged = plain(f"\nFlagged: {', '.join(answer.flagged)}" if answer.flagged else "", "yellow")
    return Text.assemble(verdict, size, plain(" ".join(answer.text.split())), flagged)


def _total(side: Side) -> Text:
    return plain(
        f"{side.right} of {len(side.answers)} right\n{side.input_tokens:,} tokens sent\n"
        f"{side.cost_tokens:,} with caching\n"
        f"{side.peak_fill:.0%} fill at most\n{side.elapsed_s:.0f} s"
    )
