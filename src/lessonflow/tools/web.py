"""The web_search and read_page tools."""

import asyncio
import os
import re
from collections.abc import Callable, Iterable

from lessonflow._util.redaction import redact_secrets
from lessonflow.models.providers.litellm_model import load_litellm
from lessonflow.tools.fetch import fetch_text
from lessonflow.tools.tool import Toolbox, ToolError

MAX_RESULTS = 5
PART_LENGTH = 8_000
MAX_SNIPPET_LENGTH = 800
SAFE_ENGINES = ("brave", "mojeek", "startpage")
"""The engines to which ddgs forwards `safesearch`. The others ignore it."""
_COUNTRY_CODES = {"en": "us", "da": "dk"}
"""For languages whose country code differs from the language code."""
_URL_PATTERN = re.compile(r"""https?://[^\s<>"']+""")


class WebSearch(Toolbox):
    def __init__(
        self, sources: dict[str, str], get_trusted_texts: Callable[[], Iterable[str]], language: str = "en"
    ) -> None:
        """`sources` receives page titles by URL. `get_trusted_texts` returns the texts whose URLs may be fetched."""
        self._sources = sources
        self._get_trusted_texts = get_trusted_texts
        self._language = language

    async def web_search(self, query: str) -> str:
        """Search the web. Gives a title, an address and a snippet for each result."""
        results = (await _search_web(query, self._language))[:MAX_RESULTS]
        self._sources.update({url: title for title, url, _ in results})
        entries = (
            f"{title}\n{url}\n{redact_secrets(snippet, match_formats=False)[:MAX_SNIPPET_LENGTH]}"
            for title, url, snippet in results
        )
        return "\n\n".join(entries) or "No results."

    async def read_page(self, url: str, part: int = 1) -> str:
        """Read a page that web_search returned or the user gave. A long page comes in parts."""
        # A URL that the model constructs could exfiltrate the conversation in its query string.
        trusted_urls = {
            variant
            for text in self._get_trusted_texts()
            for match in _URL_PATTERN.findall(text)
            for variant in (match, match.rstrip(".,;:!?)"))
        }
        if url not in self._sources and url not in trusted_urls:
            raise ToolError("Only a page that a search returned or the user gave can be read.")
        text = redact_secrets(await fetch_text(url), match_formats=False)
        self._sources.setdefault(url, url)
        part_count = max(1, -(-len(text) // PART_LENGTH))
        part = min(max(part, 1), part_count)
        return text[(part - 1) * PART_LENGTH : part * PART_LENGTH] + (
            f"\n\n[Part {part} of {part_count}]" if part_count > 1 else ""
        )


async def _search_web(query: str, language: str) -> list[tuple[str, str, str]]:
    country = _COUNTRY_CODES.get(language, language)
    if provider := os.environ.get("LESSONFLOW_SEARCH"):
        litellm, options = await load_litellm(), _get_provider_options(language, country).get(provider, {})
        response = await litellm.asearch(
            query=query, search_provider=provider, max_results=MAX_RESULTS, timeout=20, **options
        )
        return [(result.title, result.url, result.snippet) for result in response.results]
    return await asyncio.to_thread(_search_with_ddgs, query, f"{country}-{language}")


def _get_provider_options(language: str, country: str) -> dict[str, dict[str, str]]:
    """Return each provider's parameters for strict safe search and language. LiteLLM has no common ones."""
    return {
        "searxng": {"safesearch": "2", "language": language},
        "brave": {"safesearch": "strict", "search_lang": language, "country": country.upper()},
        "google_pse": {"safe": "active", "hl": language, "country": country},
        "searchapi": {"safe": "active", "hl": language, "country": country},
        "you_com": {"safesearch": "strict", "country": country},
        "serper": {"hl": language, "country": country},
    }


def _search_with_ddgs(query: str, region: str) -> list[tuple[str, str, str]]:
    from ddgs import DDGS
    from ddgs.engines import ENGINES
    from ddgs.exceptions import DDGSException

    # If every requested engine is disabled, ddgs falls back to all the others.
    if not (engines := [name for name in SAFE_ENGINES if name in ENGINES["text"]]):
        raise ToolError("No search engine with safe search is available. Set LESSONFLOW_SEARCH to a provider.")
    try:
        results = DDGS().text(query, region=region, safesearch="on", backend=",".join(engines), max_results=MAX_RESULTS)
    except DDGSException as error:
        if str(error) == "No results found.":  # ddgs has no exception class for an empty result.
            return []
        raise ToolError(f"The search failed: {error}") from None
    return [(result["title"], result["href"], result["body"]) for result in results]
