from tests.suites.test_runs import CODE, NEEDLE, failing_past

MARKUP = "<script>document.title = 'ran'</script>"


def test_a_session_s_turns_their_sources_and_its_earlier_pages(service, visit):
    service.put("stock", "item,stock\nwhirligig,731\nsprocket,12\n", "text/csv")
    service.model.reply = lambda request: f"There are 731, and 9999 more are coming. {MARKUP}"
    service.turn(f"What is the stock of the whirligig? {MARKUP}", facts={MARKUP: "old-1"}, rules=[MARKUP])
    service.model.reply = lambda request: "Noted."
    for number in range(2, 13):
        service.turn(f"Remark {number}. " + "wide" * 60, facts={MARKUP: "new-2"})

    page = visit("/sessions/s/report")

    assert page.locator(".turn").count() == 12
    assert max(row.bounding_box()["height"] for row in page.locator(".turn summary").all()) < 40
    assert page.locator("s").inner_text() == "old-1"
    page.click("a[href='#turn-1']")
    assert page.locator("#turn-1").inner_text().count(MARKUP) == 2 and page.title() != "ran"
    assert page.locator("#turn-1 mark").inner_text() == "9999"
    page.click("#turn-1 .answer a:text('731')")
    assert "731" in page.locator(":target code").inner_text()

    page = visit("/sessions/s/report?limit=5", width=420)
    page.click("text=Earlier turns")
    assert "1 to 7 of 12" in page.inner_text("body")


def test_folds_and_a_restart(service, visit):
    service.model.reply = lambda request: "Noted. " * 90
    for number in range(1, 23):
        service.turn(f"Remark {number}.")
    page = visit("/sessions/s/report", width=420)
    rows = [row.split("\t") for row in page.locator("h2:text('Folds') ~ table").first.locator("tr").all_inner_texts()]
    whys = [(turn.strip(), why.strip()) for turn, why, *_ in rows[1:]]
    assert len(set(whys)) == len(whys) and {why for _, why in whys} >= {"out of room", "restart"}
    assert "the cost of appending everything" in page.inner_text(".figures")


def test_a_session_with_no_turn(service, visit):
    service.put("note", "Hello", "text/plain")
    assert "No turn has been taken" in visit("/sessions/s/report").inner_text("body")


def test_the_report_of_each_suite(service, suites, visit):
    service.model.reply = failing_past(2000, wrong=MARKUP)
    suites.run("needle", **NEEDLE)
    page = visit(f"/runs/{suites.run('needle', **NEEDLE)['id']}/report")
    assert page.locator(".heat td").all_inner_texts() == ["6/6", "6/6", "0/6"]
    assert all(text in page.inner_text("body") for text in ("The knee is at 1,500", "+0.0 points"))
    page.locator(".failure summary").first.click()
    assert all(text in page.locator(".failure").first.inner_text() for text in (MARKUP, NEEDLE["needle"]))

    service.model.reply = lambda request: "7741"
    for suite, said in [("session", "Peak fill"), ("padding", "too few samples"), ("focused", "paired difference")]:
        assert said in visit(f"/runs/{suites.run(suite, cases=[CODE])['id']}/report").inner_text("body")


def test_an_erased_subject_is_not_on_the_page(service, visit):
    service.model.reply = lambda request: "It is 7741."
    service.turn("What is the code?", subject="p1", facts={"code": 7741})
    service.model.reply = lambda request: "It is 5150."
    service.turn("What is the pin?", subject="p2", facts={"pin": 5150})
    assert service.http.post("/erasures", json={"subject": "p1"}).is_success
    page = visit("/sessions/s/report").content()
    assert "It is 5150" in page and "It is 7741" not in page
