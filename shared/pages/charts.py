"""What each chart shows. No user's text is ever drawn in one."""

from collections.abc import Callable, Sequence

from shared.calibration.knee import Curve
from shared.calibration.scores import Score
from shared.pages.plot import Chart, Mark, Panel
from shared.replay.report import LEAST_KEPT, AtCeiling, Report
from shared.sessions.turn_log import TurnRecord
from shared.suites.findings import CLIFF_ACCURACY, Sessions
from shared.types.turn import Receipt, TurnResult

OURS, THEIRS, _LIMIT, _ALARM = "#1763a6", "#c4570a", "#59636e", "#b3261e"
_UNSENT = "#2e9550"
_LOG_SPAN = 10
_ACCURACY_TOP = 1.04


def fill_by_turn(records: Sequence[TurnRecord]) -> Chart:
    """Twice, since on the scale of appending everything a prompt under its ceiling is a flat line."""
    threads: dict[int | None, list[TurnResult]] = {}
    for record in records:
        threads.setdefault(record.thread.first if record.thread else None, []).append(record.result)

    def lines(tokens: Callable[[Receipt], int | None], colour: str, label: str) -> list[Mark]:
        """One for each thread."""
        sizes = ([(one, tokens(one.receipt)) for one in own] for own in threads.values())
        fills = ([(one.turn, size / one.receipt.window_tokens) for one, size in own if size] for own in sizes)
        return [Mark("line", points, colour, label) for points in fills if points]

    receipts = [(one.result.turn, one.result.receipt) for one in records]
    ceilings = [(turn, one.ceiling_tokens / one.window_tokens) for turn, one in receipts]
    stepped = [(turn, one.fill) for turn, one in receipts if one.health.applied]
    sent = lines(lambda one: one.prompt_tokens, OURS, "Sent")
    unsent = lines(lambda one: one.if_managed.prompt_tokens if one.if_managed else None, _UNSENT, "If folded")
    near = [*unsent, *sent, Mark("dashes", ceilings, _LIMIT, "Ceiling"), Mark("flags", stepped, _ALARM, "Step taken")]
    far = [*lines(lambda one: one.append_everything_tokens, THEIRS, "Appending everything"), *sent]
    return Chart(
        Panel("Fill, against the ceiling", "Turn", near), Panel("Fill, against appending everything", "Turn", far)
    )


def before_and_after(sessions: Sessions) -> Chart:
    sides = ((sessions.appending, THEIRS, "Appending everything"), (sessions.clearhead, OURS, "Clearhead"))
    accuracy, fill = list[Mark](), list[Mark]()
    for side, colour, label in sides:
        accuracy += accuracy_marks({one.turn: one.score for one in side.by_turn}, colour, label)
        fill.append(Mark("line", [(one.turn, one.fill) for one in side.by_turn], colour))
    turns = [one.turn for side, _, _ in sides for one in side.by_turn]
    accuracy.append(_level(CLIFF_ACCURACY, turns, f"Cliff, under {CLIFF_ACCURACY:.0%}"))
    return Chart(
        Panel("Accuracy, with 95% intervals", "Turn", accuracy, _ACCURACY_TOP),
        Panel("Fill of the context window", "Turn", fill),
    )


def knee_curve(curve: Curve, unit: str, holds: float, other_label: str, other: dict[int, Score]) -> Chart:
    sizes = [point.size for point in curve.points]
    marks = [
        *accuracy_marks({point.size: point.score for point in curve.points}, OURS, "Accuracy, with 95% intervals"),
        *accuracy_marks(other, THEIRS, other_label),
        _level(holds * curve.points[0].score.share, sizes, f"{holds:.0%} of the shortest"),
    ]
    if curve.knee is not None and curve.knee_interval:
        low, high = curve.knee_interval
        high = sizes[-1] if high is None else high
        marks += [
            Mark("dashes", [(curve.knee, 0), (curve.knee, _ACCURACY_TOP)], _ALARM, "Knee"),
            Mark("area", [(low, 0), (low, _ACCURACY_TOP), (high, _ACCURACY_TOP), (high, 0)], _ALARM, "Its interval"),
        ]
    positive = all(x > 0 for mark in marks for x, _ in mark.points)
    return Chart(Panel("", unit, marks, _ACCURACY_TOP, sizes, log_x=positive and sizes[-1] > _LOG_SPAN * sizes[0]))


def by_ceiling(report: Report) -> Chart:
    rows = sorted(report.ceilings, key=lambda row: row.ceiling_tokens)
    ticks = [row.ceiling_tokens for row in rows]
    cost = Mark("line", [(row.ceiling_tokens, row.cost_ratio) for row in rows], OURS)
    kept = Mark("line", [(row.ceiling_tokens, row.values_kept) for row in rows], OURS)
    least = _level(LEAST_KEPT, ticks, f"Break-even, and {LEAST_KEPT:.0%} kept")
    return Chart(
        Panel("Cost, against appending", "Ceiling", [cost, _level(1, ticks, "")], x_ticks=ticks, log_x=True),
        Panel("Values kept", "Ceiling", [kept, least], _ACCURACY_TOP, ticks, log_x=True),
    )


def prompt_sizes(report: Report, row: AtCeiling) -> Chart:
    sides = (
        (report.longest_sizes, THEIRS, "Appending everything"),
        (row.longest_sizes, OURS, f"Folded at {row.ceiling_tokens:,}"),
    )
    marks = [
        Mark("line", [(call, tokens / report.peak_tokens) for call, tokens in enumerate(sizes, 1)], colour, label)
        for sizes, colour, label in sides
    ]
    return Chart(Panel(f"Each prompt, as a share of {report.peak_tokens:,} tokens", "Model call", marks, _ACCURACY_TOP))


def accuracy_marks(scores: dict[int, Score], colour: str, label: str) -> list[Mark]:
    sizes = sorted(size for size, score in scores.items() if score.total)
    lows, highs = ([(size, scores[size].interval[end]) for size in sizes] for end in (0, 1))
    shares = [(size, scores[size].share) for size in sizes]
    return [Mark("area", lows + highs[::-1], colour), Mark("line", shares, colour, label)]


def _level(share: float, across: Sequence[int], label: str) -> Mark:
    return Mark("dashes", [(min(across), share), (max(across), share)] if across else [], _LIMIT, label)
