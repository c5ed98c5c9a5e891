"""What stands in the place of folded messages."""

import re

import pytest

from clearhead.core.text.tokens import o200k
from clearhead.core.window.names import Hidden, names_in, ranked_names
from clearhead.core.window.quotes import ending, opening
from tests.window.talk import ESSAY, chat, said, searches, shown, stubs, user, window, work


def test_a_results_stub_gives_its_size_how_it_ended_and_its_identifiers():
    report = "opened ticket TCK-881\n" + "all is well\n" * 900 + "== 3 failed, 80 passed =="
    [stub] = stubs([user("Go."), *work("shell", report), *work("view", "word " * 500)])
    assert stub.startswith(f"[Folded: ref 3, {o200k().count(report)} tokens. It ends ")
    assert stub.endswith('== 3 failed, 80 passed ==" It names TCK-881]')


def test_a_stub_names_what_went_and_the_calls_that_were_made():
    mails = [one for n in (1, 2) for one in work("send_mail", f"Sent as M-700{n}.", text=ESSAY)]
    [stub] = [one for one in stubs([user("Go."), *mails, *searches(30)], 8000) if "messages" in one]
    assert all(part in stub for part in ("send_mail ×2 (last at ref 4)", "M-7001", "M-7002", "search ×"))


def test_where_names_do_not_all_fit_a_stub_has_the_newest():
    def listing(kind):
        return "\n".join(f"{kind}_{n:03}" for n in range(150)) + "\nand that is all there is to list" * 9

    messages = [user("Go."), *work("list", listing("old"))]
    messages += [one for n in range(40) for one in work("wait", "nothing yet " * 60, n=n)]
    text = " ".join(stubs([*messages, *work("list", listing("new"), n=2), *work("wait", "nothing yet " * 1600)]))
    assert "old_" not in text and "new_000" in text


def test_names_rank_by_recency_recurrence_and_who_said_them():
    def ranked(*hidden, shown=()):
        return [name for name, _ in ranked_names([Hidden(*one) for one in hidden], shown)]

    assert ranked((1, "id_1", False), (90, "id_2", False)) == ["id_2", "id_1"]
    assert ranked((1, "id_1 id_2", False), (2, "id_2 id_3", False)) == ["id_2", "id_3", "id_1"]
    assert ranked((1, "id_1", True), (2, "id_2", False)) == ["id_1", "id_2"]
    assert ranked((1, "id_1 id_2", False), shown=["see id_1"]) == ["id_2"]


def test_of_a_long_listing_the_name_on_the_odd_line_comes_first():
    lines = ["test lexer::broken_input FAILED" if n == 70 else f"test parser::case_{n} ok" for n in range(150)]
    runs = [Hidden(at, "\n".join(lines[:70]), False) for at in range(3)] + [Hidden(3, "\n".join(lines), False)]
    assert [name for name, _ in ranked_names(runs, ())[:2]] == ["FAILED", "lexer::broken_input"]


def test_no_number_is_named_without_what_it_is_of():
    assert names_in("170 340 6-20 7:15 $1,250 7.25 10mg 120/80 2026-03-14 2026-03-14T10:00:00Z 5mg/kg 48213") == (
        (),
        (),
    )
    text = '{"order_id": 4820193, "price": 12000.50, "code": "2FBBAH", "path": "src/a.py", "card_1245": "INV-2041"}'
    assert set(names_in(text).values) == {"order_id=4820193", "2FBBAH", "src/a.py", "card_1245", "INV-2041"}


def test_folded_talk_has_an_outline_with_refs():
    topics = ["Kilns", "Beehives", "Sailboats", "Glaciers", "Orchards", "Violins", "Canals", "Quarries"]
    text = "\n".join(stubs([*chat(f"{topic} are next. {ESSAY}" for topic in topics), user("And?")]))
    assert 'ref 3, user: "Beehives are next. There is much to say' in text and 'ref 5, user: "Sailboats' in text


def test_an_outline_that_does_not_fit_spans_the_whole_conversation():
    text = "\n".join(stubs([*chat(f"Topic {n}. {ESSAY}" for n in range(300)), user("And?")], 8000))
    topics = list(map(int, re.findall(r"Topic (\d+)", text)))
    assert topics[0] < 20 and topics[-1] > 270 and len(topics) > 15


@pytest.mark.parametrize("later", [searches(60), chat(f"What of shelf {n}?" for n in range(150))], ids=["work", "talk"])
def test_a_request_that_was_carried_out_is_followed_by_word_of_that(later):
    done = [user("Drop the staging database."), *work("sql", ESSAY), said(f"Staging is dropped. {ESSAY}")]
    messages = [user("Hello."), said("Yes?"), *done, user("Next."), *later, *work("sql", "ok", n=2)]
    texts = [item.message.content for item in window(messages, 8000).items]
    after = texts[texts.index("Drop the staging database.") + 1 : texts.index("Next.")]
    assert 'The reply opens "Staging is dropped.' in after[-1]


def test_every_message_of_the_users_whose_reply_went_is_followed_by_a_stub_that_says_so():
    items = window([*chat(f"What of shelf {n}?" for n in range(150)), user("And?")]).items
    replied, waiting = {item.ref - 1 for item in items if item.message.role == "assistant"}, []
    says_so = r"\[Folded: (?:\d+ messages, refs (\d+) to (\d+), with the repl|the reply, ref (\d+))"
    for item in items[:-1]:
        if found := re.match(says_so, item.message.content):
            first, last = int(found[1] or found[3]), int(found[2] or found[3])
            waiting = [ref for ref in waiting if not first <= ref + 1 <= last]
        elif item.message.role == "user" and item.ref not in replied:
            waiting.append(item.ref)
    assert not waiting and len(replied) < 10


def test_a_failed_call_that_stays_comes_before_word_of_the_later_success():
    tries = [*work("book", "Error: no such card.", card=1), *work("book", "Booked.", card=2, note=ESSAY)]
    text = shown([user("Book it."), *tries, said(f"It is booked. {ESSAY}"), user("Next."), *searches(30)])
    assert text.index("no such card") < text.index("It is booked.")


def test_no_mark_stands_in_what_the_assistant_wrote():
    writes = [one for n in range(40) for one in (*work("write", "Done.", path=n, text=ESSAY), said(ESSAY), user("On."))]
    messages = [user("Go."), *writes]
    own = [item for item in window(messages).items if item.message.role == "assistant"]
    assert 0 < len(own) < 20 and all(item.message is messages[item.ref - 1] for item in own)


def test_stubs_take_a_tenth_of_the_room_at_most():
    names = " ".join(f"id_{n}" for n in range(3000))
    messages = [user("Go."), *(one for n in range(200) for one in work("f", names[n * 90 : n * 90 + 900], n=n))]
    assert 300 < sum(map(o200k().count, stubs(messages))) <= 400


def test_a_quote_splits_no_number_and_needs_no_spaces():
    assert opening("x" * 64 + " 1,250.50 mg") == "x" * 64 + "…"
    assert opening("猫" * 100) == "猫" * 70 + "…"
    assert ending("a" * 200 + " took 1,250 mg at noon", 6, o200k().count) == "…mg at noon"
