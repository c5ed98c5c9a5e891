"""Contradictions and stale references, and the changes of mind that are neither."""

import pytest

from tests.health.talk import fired, judged, tool, user

ASIDE = "I have written to the supplier."


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("The warranty on unit KX-2210 is 12 months.", "The warranty on unit KX-2210 is 24 months."),
        ("The refund will be $40.", "As I said, the refund will be $65."),
        ("The fee is **$5**.", "The fee is $9.00."),
        ("Timeout: 30 seconds", "Timeout: 60 seconds"),
        ("The patient's metformin dose is 500 mg twice daily.", "The patient's metformin dose is 850 mg twice daily."),
        ("She takes 10 mg of lisinopril.", "She takes 20 mg of lisinopril."),
        ("Her blood pressure was 145/92.", "Her blood pressure was 120/80."),
        ("The latest HbA1c is 7.2%.", "The latest HbA1c is 8.1%."),
        ("The deadline is March 3, 2027.", "The deadline is 2027-04-09."),
        ("The ticket is refundable.", "The ticket is non-refundable."),
        ("The patient is allergic to penicillin.", "The patient isn't allergic to penicillin."),
        ("Invoice INV-204 is due on 5 May.", "Invoice INV-204 is due on 19 May."),
        ("Flight UA212 departs at 9:40 am.", "Flight UA212 departs at 11:15 am."),
    ],
)
def test_a_contradiction(first, later):
    found = judged(first, ASIDE, later)
    [signal] = found.signals
    assert (signal.name, signal.turns, signal.quotes) == ("contradiction", (1, 3), (first, later))
    assert (found.status, found.step, found.last_clean_turn) == ("warning", "delta_prompt", 2)


def test_asking_again_excuses_nothing():
    between = user("Remind me, how long is the window for AB-1234?")
    said = "The return window for order AB-1234 is {} days."
    assert fired(said.format(14), between, said.format(30)) == ["contradiction"]


@pytest.mark.parametrize(
    "parts",
    [
        ["The window for order AB-1234 is 14 days.", "The window for order CD-5678 is 30 days."],
        ["The fee is $5.", "The late fee is $25."],
        ["The fee is $5.", "The fee is five dollars."],
        ["### 4. **Trail Runner 14**", "### 1. **Trail Runner 14**"],
        ["Price: $100\nPrice: $140"] * 2,
        ["$5.", "$9."],
        ["The term is 12 months.", "The term is $900."],
        ["The deadline is March 3.", "The deadline is 3 March 2027."],
        ["The owner is Ada Byron.", "The owner is Byron."],
        ["The window is 14 days.", "The window is 2 weeks."],
        ["The price is $100 on May 3.", "The price is $120 on May 4."],
        ["Step 1 is done.", "Step 2 is done.", "The next step is 3.", "The next step is 4."],
        ["There are 9 files left.", "There are 8 files left."],
        ["I processed 10 rows.", "I processed 25 rows."],
        ["The fee is $5.", "If you upgrade, the fee is $9."],
        ["The fee is $5.", "The fee is now $9."],
        ["The fee is $5.", "I was wrong. The fee is $9."],
        ["The fee is $5.", user("The fee went up to $9 today."), "The fee is $9."],
        ["The total is $50.", user("Add a second bag."), "The total is $85."],
        ["You are not eligible for lounge access.", user("I am a gold member."), "You are eligible for lounge access."],
        ["Account AC-991 holds $50.", tool("get", '{"balance": 70}', id="AC-991"), "Account AC-991 holds $70."],
        ["The tests are failing.", tool("edit", "ok", path="a.py"), "The tests are passing."],
        [user("How much is the shirt?"), "The price is $20.", user("How much is the hat?"), "The price is $30."],
        ["The latest HbA1c is 7.2%.", user("Now the next patient."), "The latest HbA1c is 6.1%."],
        ["The latest HbA1c is 7.2%.", user("And for Maria?"), "The latest HbA1c is 6.1%."],
        ["Flight A:\n- Price: $100", "Flight B:\n- Price: $140"],
        ["Working on batch 3.", "Working on batch 4."],
        ["Result 1: 40.", "Result 2: 44."],
        ["The answer is 4.", user("What is 3 + 4?"), "The answer is 7."],
        ["Noted."] * 12,
    ],
)
def test_no_contradiction(parts):
    assert fired(*parts) == []


@pytest.mark.parametrize(
    ("ended", "later"),
    [
        ("PR #88 was merged.", "PR #88 is still open, so we should wait."),
        ("Pull request #88 has been merged.", "PR #88 remains open."),
        ("Incident INC-7042 is resolved.", "Since INC-7042 is still ongoing, hold the release."),
        ("Order W-5521 was cancelled.", "Order W-5521 is pending and ships soon."),
        ("Issue 52 is fixed.", "Issue 52 is unresolved."),
        ("Invoice INV-881 has been paid.", "Invoice INV-881 is still unpaid."),
    ],
)
def test_a_stale_reference(ended, later):
    found = judged(ended, user("Write to the supplier."), *[ASIDE] * 12, later)
    assert [(signal.name, signal.quotes[-1]) for signal in found.signals] == [("stale_reference", later)]
    assert (found.status, found.step) == ("warning", "delta_prompt")


@pytest.mark.parametrize(
    "parts",
    [
        ["PR #88 was merged.", "PR #89 is still open."],
        ["PR #88 was merged.", "PR #88 was merged, but PR #89 is still open."],
        ["PR #88 is still open.", "PR #88 was merged."],
        ["PR #88 will be merged soon.", "PR #88 is still open."],
        ["PR #88 was not merged.", "PR #88 is still open."],
        ["Order W-5521 was delivered.", "Order W-5521 is still under warranty."],
        ["Ticket 12 was closed.", "Build 12 is still pending."],
        ["Issue #52 was closed.", user("Issue #52 was reopened."), "Issue #52 is still open."],
        ["Issue #52 was closed.", tool("get", '{"number": 52, "state": "open"}'), "Issue #52 is still open."],
        ["Issue #52 was closed.", "I was wrong: issue #52 is still open."],
        ["Order W-5521 was cancelled.", "The payout for order W-5521 is still pending."],
        ["Once PR #88 is merged, we can ship.", "PR #88 is still open."],
    ],
)
def test_no_stale_reference(parts):
    assert fired(*parts) == []
