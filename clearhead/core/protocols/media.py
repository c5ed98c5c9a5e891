"""The text of a message's content, and a safe estimate of what all else in it costs.

An image is taken at OpenAI's limit of 1,536 patches, at gpt-4.1-mini's 1.62 tokens each. Audio takes 10 tokens a
second, at the lowest usual bit rates. A page of a file is its text and its image.
"""

import binascii
import json
import re
from base64 import b64decode
from contextlib import suppress

from clearhead.core.protocols.protocol import Json

IMAGE_TOKENS, _SMALL_IMAGE_TOKENS = 2500, 450
_PAGE_TOKENS, _PAGE_BYTES, _UNSEEN_FILE_TOKENS = 2000, 50_000, 4000
_WAV_BYTES_A_TOKEN, _AUDIO_BYTES_A_TOKEN = 1600, 400
_SEALED_FRAME_CHARS, _SEALED_CHARS_A_TOKEN = 1000, 5
_JSON_CHARS_A_TOKEN = 3
_PAGE = re.compile(rb"/Type\s*/Page\b")


def read_content(content: str | list[Json] | None) -> tuple[str, int]:
    """Its text, and the tokens of its media."""
    if not isinstance(content, list):
        return content or "", 0
    texts = list(map(_text, content))
    media = (part for part, text in zip(content, texts, strict=True) if text is None)
    return "\n".join(text for text in texts if text is not None), sum(map(_part_tokens, media))


def sealed_tokens(sealed: str) -> int:
    """Of encrypted reasoning."""
    return max(len(sealed) - _SEALED_FRAME_CHARS, 0) // _SEALED_CHARS_A_TOKEN


def json_tokens(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False)) // _JSON_CHARS_A_TOKEN


def _text(part: Json) -> str | None:
    source = part["source"] if isinstance(part.get("source"), dict) else {}
    if source.get("type") == "text":
        return str(source["data"])
    if inner := source.get("content") or (part.get("type") == "search_result" and part["content"]):
        return read_content(inner)[0]
    text: str | None = part.get("text", part.get("refusal"))
    return text


def _part_tokens(part: Json) -> int:
    kind = str(part.get("type"))
    inner = next((part[key] for key in (kind, "source") if isinstance(part.get(key), dict)), part)
    if "image" in kind or "screenshot" in kind:
        return _SMALL_IMAGE_TOKENS if inner.get("detail") == "low" else IMAGE_TOKENS
    if "audio" in kind and (data := inner.get("data")):
        return 1 + len(data) * 3 // 4 // (_WAV_BYTES_A_TOKEN if inner.get("format") == "wav" else _AUDIO_BYTES_A_TOKEN)
    if not any(word in kind for word in ("file", "document", "audio", "video")):
        return json_tokens(part)
    with suppress(binascii.Error):
        if content := b64decode(str(inner.get("file_data") or inner.get("data") or "").rpartition(",")[2]):
            return _PAGE_TOKENS * (len(_PAGE.findall(content)) or 1 + len(content) // _PAGE_BYTES)
    return _UNSEEN_FILE_TOKENS
