import pytest

PART = "/api/v1/things/a/parts/b"


def problem_of(response):
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == response.status_code
    assert body["detail"] == f"{body['cause']} {body['remedy']}"
    return response.status_code, body["code"]


def test_a_path_is_decoded_once_and_before_it_is_split(http):
    path = "/api/v1/things/x/%2E%2E/a%2Fparts/caf%C3%A9%252F?q=1%202"
    seen = http.get(path).json()
    assert seen["route"] == {"id": "a", "name": "café%2F"}
    assert seen["query"] == {"q": "1 2"}


def test_functions_share_a_route_by_method_and_bytes_pass_unchanged(http):
    response = http.put(PART, content=b"\x00\xff", headers={"content-type": "text/csv"})
    assert (response.status_code, response.content) == (201, b"\x00\xff")
    assert response.headers["content-type"] == "text/csv"


def test_a_literal_segment_wins_over_a_parameter(http):
    assert http.get("/api/v1/things/a/parts/all").json() == "all"


def test_a_catch_all_takes_the_rest_of_the_path(http):
    assert http.delete("/api/v1/files/a/b").json() == "a/b"


@pytest.mark.parametrize("path", ["/", "/api", "/v1/broken", "/api/v1/things//parts/b", PART + "/c"])
def test_an_unknown_route_lists_the_known_ones(http, path):
    response = http.get(path)
    assert problem_of(response) == (404, "no_such_route")
    assert "/api/v1/things/{id}/parts/{name}" in response.json()["remedy"]


def test_a_wrong_method_lists_the_right_ones(http):
    response = http.post(PART)
    assert problem_of(response) == (405, "method_not_allowed")
    assert response.headers["allow"] == "GET, PUT"


def test_a_path_that_is_not_utf8_is_refused(http):
    assert problem_of(http.get("/api/v1/things/%ff/parts/b")) == (400, "bad_path")


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "site.example"},
        {"host": "localhost.site.example"},
        {"origin": "https://site.example"},
        {"origin": "http://127.0.0.1.site.example"},
        {"origin": "null"},
    ],
)
def test_another_sites_page_is_refused(http, headers):
    assert problem_of(http.get(PART, headers=headers)) == (403, "not_loopback")


def test_a_page_on_this_machine_is_served(http):
    assert http.get(PART, headers={"host": "localhost:7071", "origin": "http://[::1]:3000"}).status_code == 200


def test_a_crash_is_a_problem_and_its_log_holds_no_content(http, caplog):
    assert problem_of(http.post("/api/v1/broken", content="Margery")) == (500, "internal_error")
    assert "broken raised ValueError" in caplog.text
    assert "Margery" not in caplog.text
