import pytest

from tests.stores.race import race


@pytest.mark.parametrize("content", [b"", bytes(range(256)), b"\r\n" * 3_000_000], ids=["empty", "binary", "large"])
def test_bytes_come_back_unchanged(blobs, name, content):
    assert blobs.read(f"{name}/a") is None
    assert blobs.create(f"{name}/a", content) is True
    assert blobs.read(f"{name}/a") == content


def test_a_blob_is_never_replaced(blobs, name):
    blobs.create(f"{name}/a", b"first")
    assert blobs.create(f"{name}/a", b"second") is False
    assert blobs.read(f"{name}/a") == b"first"


def test_a_key_may_also_be_a_prefix(blobs, name):
    assert blobs.create(f"{name}/a/b", b"inner")
    assert blobs.read(f"{name}/a") is None
    assert blobs.create(f"{name}/a", b"outer")
    blobs.delete(f"{name}/a/")
    assert blobs.keys(f"{name}/") == [f"{name}/a"]


def test_keys_are_sorted_and_stop_at_the_prefix(blobs, name):
    keys = [f"{name}/{rest}" for rest in ("a-b", "a.json", "a/b/c", "a0", "a_b", "b")]
    for key in [*reversed(keys), f"{name}x/a"]:
        blobs.create(key, b"")
    assert blobs.keys(f"{name}/") == keys
    assert blobs.keys(f"{name}/none/") == []


def test_delete_removes_a_prefix_and_nothing_else(blobs, name):
    for rest in ("a/1", "a/b/2", "ab/1"):
        blobs.create(f"{name}/{rest}", b"old")
    blobs.delete(f"{name}/a/")
    blobs.delete(f"{name}/never/")
    assert blobs.keys(f"{name}/") == [f"{name}/ab/1"]
    assert blobs.create(f"{name}/a/1", b"new")


def test_a_bad_key_is_refused(blobs):
    for key in ("", "/a", "a//b", "../a", "a/./b", "a.", "A", "a b", "é", "a\n", "a/", "a" * 201):
        with pytest.raises(ValueError, match="key"):
            blobs.create(key, b"")
        with pytest.raises(ValueError, match="key"):
            blobs.read(key)


def test_a_bad_prefix_is_refused(blobs):
    for prefix in ("", "/", "a", "a/../"):
        with pytest.raises(ValueError, match="prefix"):
            blobs.delete(prefix)
        with pytest.raises(ValueError, match="prefix"):
            blobs.keys(prefix)


def test_one_of_many_creators_wins_and_all_read_its_whole_blob(blobs, name):
    results = race(lambda n: (blobs.create(f"{name}/a", bytes([n]) * 200_000), blobs.read(f"{name}/a")))
    [winner] = [n for n, (created, _) in enumerate(results) if created]
    assert {content for _, content in results} == {bytes([winner]) * 200_000}


def test_deletes_race_with_creates_and_each_other(blobs, name):
    def churn(n):
        for step in range(15):
            if n % 2:
                blobs.delete(f"{name}/gone/")
            else:
                assert blobs.create(f"{name}/gone/{step}/{n}", b"")
                assert blobs.create(f"{name}/kept/{step}/{n}", b"")

    race(churn, count=4)
    blobs.delete(f"{name}/gone/")
    assert len(blobs.keys(f"{name}/")) == len(blobs.keys(f"{name}/kept/")) == 30


def test_one_blob_is_removed_and_may_be_removed_again(blobs, name):
    for key in ("a", "a/b", "ab"):
        blobs.create(f"{name}/{key}", b"x")
    for _ in range(2):
        blobs.remove(f"{name}/a")
    assert blobs.keys(f"{name}/") == [f"{name}/a/b", f"{name}/ab"]
