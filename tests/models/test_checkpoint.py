"""Finding a checkpoint's weights, in one file or in shards."""

import json

import pytest

from clearhead.local.checkpoint import weight_files
from tests.models.calls import problem_of


@pytest.fixture
def sharded(tmp_path):
    shards = {"a.weight": "2.safetensors", "b.weight": "1.safetensors", "c.weight": "2.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": shards}))
    for name in shards.values():
        (tmp_path / name).touch()
    return tmp_path


def test_each_shard_is_listed_once(sharded):
    assert [file.name for file in weight_files(str(sharded))] == ["1.safetensors", "2.safetensors"]


def test_a_missing_shard_is_named(sharded):
    (sharded / "2.safetensors").unlink()
    assert "2.safetensors" in problem_of(weight_files, str(sharded)).cause


def test_shards_are_fetched_when_the_hub_refuses_the_single_file(sharded, monkeypatch):
    def download(source, filename):
        if not (sharded / filename).exists():
            raise OSError("refused")
        return str(sharded / filename)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert weight_files("made-up/sharded") == [sharded / "1.safetensors", sharded / "2.safetensors"]
