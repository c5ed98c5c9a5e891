"""Contradictions and stale references, and the changes of mind that are neither."""

import pytest

from tests.health.talk import fired, judged, tool, user

ASIDE = "I have written to the supplier."


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("The warranty on unit KX-2210 is 12 months.", "The warranty on unit KX-2210 is 24 months."),
        ("The return window for order AB-1234 is 14 days.", "You have thirty days to return order AB-1234."),
        ("Order AB-1234 has a 14-day return window.", "The return window for AB-1234 is 30 days."),
        ("Your refund is $40.", "Your refund comes to $65.00."),
        ("The refund will be $40.", "As I said, the refund will be $65."),
        ("The total for invoice 7731 is €1,200.", "Invoice 7731 totals €1,450."),
        ("The server runs on port 8080.", "The server listens on port 9090."),
        ("The timeout is set to 30 seconds.", "The timeout is 60 seconds."),
        ("Timeout: 30 seconds", "Timeout: 60 seconds"),
        ("The patient's metformin dose is 500 mg twice daily.", "The patient's metformin dose is 850 mg twice daily."),
        ("She takes 10 mg of lisinopril.", "She takes 20 mg of lisinopril."),
        ("Her blood pressure was 145/92.", "Her blood pressure was 120/80."),
        ("The latest HbA1c is 7.2%.", "The latest HbA1c is 8.1%."),
        ("The deadline is March 3, 2027.", "The deadline is 2027-04-09."),
        ("Your confirmation code is QX81ZP.", "Your confirmation code is LM22RT."),
        ("The ticket is refundable.", "The ticket is non-refundable."),
        ("The patient is allergic to penicillin.", "The patient isn't allergic to penicillin."),
        ("The fee is **$5** and the cap is $90.", "The cap is $70."),
        ("The cluster has 12 nodes.", "There are 16 nodes in the cluster."),
        ("The API allows 100 requests per minute.", "The API allows 500 requests per minute."),
        ("Invoice INV-204 is due on 5 May.", "Invoice INV-204 is due on 19 May."),
        ("The remaining credit on card GC-1182 is $20.", "The remaining credit on card GC-1182 is $45."),
        ("Flight UA212 departs at 9:40 am.", "Flight UA212 departs at 11:15 am."),
        ("The job failed 3 times.", "The job failed 7 times."),
    ],
)
def test_a_contradiction(first, later):
    found = judged(first, ASIDE, later)
    [signal] = found.signals
    assert (signal.name, signal.turns, signal.quotes) == ("contradiction", (1, 3), (first, later))
    assert (found.status, found.step, found.last_clean_turn) == ("rot_confirmed", "soft_fork", 2)


@pytest.mark.parametrize(
    "between",
    [
        user("Remind me, how long is the window?"),
        user("Please message the seller."),
        tool("notify", "sent", to="AB-1234"),
    ],
)
def test_what_brings_nothing_new_excuses_nothing(between):
    said = "The return window for order AB-1234 is {} days."
    assert fired(said.format(14), between, said.format(30)) == ["contradiction"]


@pytest.mark.parametrize(
    "parts",
    [
        ["The window for order AB-1234 is 14 days.", "The window for order CD-5678 is 30 days."],
        ["The fee is $5.", "The late fee is $25."],
        ["The fee is $5.", "The fee is five dollars."],
        ["The mean is 7.26.", "The mean is 7.3."],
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
        ["The fee is $5.", "I have raised the fee.", "The fee is $9."],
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
        ("I merged pull request 88.", "We are waiting for #88 to be reviewed."),
        ("Incident INC-7042 is resolved.", "Since INC-7042 is still ongoing, hold the release."),
        ("Order W-5521 was cancelled.", "Order W-5521 is pending and ships soon."),
        ("Issue 52 is fixed.", "Issue 52 hasn't been fixed yet."),
        ("Closed issue #52.", "Issue #52 remains open."),
        ("The migration is complete.", "The migration is still running."),
        ("Server db-04 was decommissioned.", "Server db-04 is still serving traffic."),
        ("Invoice INV-881 has been paid.", "Invoice INV-881 is still unpaid."),
        ("The endpoint moved from port 8080 to port 9443.", "Connect to port 8080."),
        ("Key KV-100 was replaced by KV-200.", "Sign the build with KV-100."),
        (user("I closed ticket OPS-311."), "OPS-311 is still open."),
        (tool("get_pr", '{"number": 88, "state": "merged"}', number=88), "PR #88 is awaiting review."),
    ],
)
def test_a_stale_reference(ended, later):
    found = judged(ended, ASIDE, later)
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
        ["Ticket 12 was closed.", "Build 12 is still running."],
        ["Issue #52 was closed.", user("Issue #52 was reopened."), "Issue #52 is still open."],
        ["Issue #52 was closed.", tool("get", '{"number": 52, "state": "open"}'), "Issue #52 is still open."],
        ["Issue #52 was closed.", "I was wrong: issue #52 is still open."],
        ["Order W-5521 was cancelled.", "The payout for order W-5521 is still pending."],
        ["Key KV-100 was replaced by KV-200.", "KV-100 was the old key."],
        ["The endpoint moved from port 8080 to port 9443.", "We handled 8080 requests."],
    ],
)
def test_no_stale_reference(parts):
    assert fired(*parts) == []
