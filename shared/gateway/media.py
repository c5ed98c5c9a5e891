"""The text of a message's content, and a safe estimate of what its images, audio and files cost.

docs/gateway.md gives the rules that the figures come from.
"""

import binascii
import re
from base64 import b64decode
from contextlib import suppress

from shared.gateway.protocol import Json

_IMAGE_TOKENS, _SMALL_IMAGE_TOKENS = 2500, 450
_PAGE_TOKENS, _PAGE_BYTES, _UNSEEN_FILE_TOKENS = 2000, 50_000, 4000
_WAV_BYTES_A_TOKEN, _AUDIO_BYTES_A_TOKEN = 1600, 400
_PAGE = re.compile(rb"/Type\s*/Page\b")


def read_content(content: str | list[Json] | None) -> tuple[str, int]:
    if not isinstance(content, list):
        return content or "", 0
    texts = [part.get("text", part.get("refusal")) for part in content]
    media = (part for part, text in zip(content, texts, strict=True) if text is None)
    return "\n".join(text for text in texts if text is not None), sum(map(part_tokens, media))


def part_tokens(part: Json) -> int:
    kind = str(part.get("type"))
    inner = part[kind] if isinstance(part.get(kind), dict) else part
    if "image" in kind or "screenshot" in kind:
        return _SMALL_IMAGE_TOKENS if inner.get("detail") == "low" else _IMAGE_TOKENS
    if "audio" in kind and (data := inner.get("data")):
        return 1 + len(data) * 3 // 4 // (_WAV_BYTES_A_TOKEN if inner.get("format") == "wav" else _AUDIO_BYTES_A_TOKEN)
    with suppress(binascii.Error):
        if content := b64decode(str(inner.get("file_data") or "").rpartition(",")[2]):
            return _PAGE_TOKENS * (len(_PAGE.findall(content)) or 1 + len(content) // _PAGE_BYTES)
    return _UNSEEN_FILE_TOKENS
