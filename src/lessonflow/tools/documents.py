"""The search_documents tool, for documents that do not fit the context window."""

import asyncio
from collections.abc import Sequence

from lessonflow.files.content import Content
from lessonflow.files.search import search_passages
from lessonflow.tools.tool import Toolbox

_MAX_RESULT_LENGTH = 16_000


class DocumentSearch(Toolbox):
    def __init__(self, files: Sequence[Content], max_length: int) -> None:
        """`max_length` is the maximum number of characters in a result."""
        self._files, self._max_length = files, min(max_length, _MAX_RESULT_LENGTH)

    async def search_documents(self, query: str) -> str:
        """Find passages in the large documents on a subject. Name their file and page when you use them."""
        return await asyncio.to_thread(search_passages, self._files, query, self._max_length)
