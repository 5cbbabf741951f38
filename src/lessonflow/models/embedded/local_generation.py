"""One request to the embedded model, as calls to llama.cpp's server."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from functools import cache
from typing import Any

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.embedded.confidence import Confidence
from lessonflow.models.embedded.local_grammar import build_grammar_options, decode_record, is_record
from lessonflow.models.embedded.local_progress import ProgressReporter
from lessonflow.models.embedded.local_runtime import LoadedModel
from lessonflow.models.openai_chat import ReplyStream
from lessonflow.models.protocol import Listener, Reply, TooLongError
from lessonflow.models.request import OPENING_TAG, Request, Turn

TEXT_SETTINGS = {"temperature": 0.3, "max_tokens": 1024}
FIELD_SETTINGS = {**TEXT_SETTINGS, "temperature": 0}
# The DRY penalty stops a small model's endless repetition. Its threshold is high enough to allow a quoted sentence.
SAMPLING = {"top_p": 0.9, "dry_multiplier": 0.8, "dry_allowed_length": 48, "dry_penalty_last_n": 512}
_SUPPORTED_SETTINGS = ("temperature", "seed", "max_tokens")
_STREAMING = {"stream": True, "stream_options": {"include_usage": True}, "return_progress": True}
_MODE_SWITCHES = ("/think", "/no_think", "/system_override")
"""Words that SmolLM3 and Qwen3 obey anywhere in a prompt."""
_ZERO_WIDTH_SPACE = "\u200b"
_MIN_FIXED_PREFIX_LENGTH = 200
_MIN_REUSED_TOKENS = 4
_CHARACTERS_PER_TOKEN = 4
_TOP_TOKEN_COUNT = 12


class Generation:
    def __init__(
        self,
        model: LoadedModel,
        request: Request,
        messages: list[Turn],
        schema: dict[str, Any] | None,
        listener: Listener,
    ) -> None:
        self._model, self._request, self._schema = model, request, schema
        self._slot = model.cache.get_slot(messages[0]["content"] if request.front else request.node)
        self._chat_body = {
            "messages": [{**turn, "content": self._escape_text(turn["content"])} for turn in messages],
            "chat_template_kwargs": {"enable_thinking": False},
        }
        supported = {name: value for name, value in request.settings.items() if name in _SUPPORTED_SETTINGS}
        self._settings = (FIELD_SETTINGS if schema else TEXT_SETTINGS) | supported
        self._stream, self._confidence = ReplyStream(request, listener), Confidence(schema)
        first_field = next(iter((schema or {}).get("properties", ())), None)
        is_streamed = not schema or first_field == "reply"  # The field that the llm node displays.
        self._progress = ProgressReporter(model.rates, listener, request.node, is_streamed=is_streamed)
        self._prompt = ""
        self._reuse_options: dict[str, int] = {}
        self._input_tokens: int | None = None
        self._output_tokens = 0

    async def prefetch(self, until: str) -> None:
        """Put the prompt into the cache, up to the text `until`."""
        await self._prepare_slot()
        await self._evaluate_prompt(self._prompt.partition(until)[0])

    async def generate_reply(self) -> Reply:
        try:
            await self._prepare_slot()
            if self._schema and is_record(self._schema) and not self._model.vocabulary.sentencepiece:
                self._append_text(await decode_record(self._schema, self._decode_field))
            else:
                await self._decode_chat()
        finally:
            self._progress.clear_notice()
        try:
            reply = self._stream.build_reply()
        except ConnectionError as error:
            raise ModelError(Phrase("local.failed", reason=str(error))) from None
        self._model.rates.output_tokens[self._request.node] = self._output_tokens
        settings = self._request.settings
        return replace(
            reply,
            input_tokens=self._input_tokens,
            output_tokens=self._output_tokens,
            cost=0.0,
            version=self._model.version,
            settings=self._settings,
            ignored=[name for name, value in settings.items() if name not in self._settings and value != "none"],
            confidence=self._confidence.get_field_probabilities(),
            probabilities=self._confidence.get_value_probabilities(),
        )

    async def _prepare_slot(self) -> None:
        self._prompt = (await self._model.worker.post_json("/apply-template", self._chat_body))["prompt"]
        fixed_text = self._escape_text(self._request.get_fixed_prefix()).strip()
        prefix = await self._render_prefix(fixed_text) if len(fixed_text) >= _MIN_FIXED_PREFIX_LENGTH else ""
        self._progress.pending_tokens = (len(self._prompt) - len(prefix)) // _CHARACTERS_PER_TOKEN + 1
        await self._model.cache.load_prefix(self._slot, prefix, self._evaluate_prompt)
        self._progress.finish_prefix()
        # The slot holds the previous chat, the previous instructions and the reply to them. If this chat extends that
        # one, llama.cpp can drop the instructions and shift the reply, instead of reading it again. In any other
        # request, a shifted chunk could carry over the meaning of a different message.
        previous_chat, self._slot.chat = self._slot.chat, self._request.conversation() if self._request.front else []
        if previous_chat and self._slot.chat[:-2] == previous_chat:
            self._reuse_options = {"n_cache_reuse": _MIN_REUSED_TOKENS}

    async def _render_prefix(self, fixed_text: str) -> str:
        """The prompt up to the end of `fixed_text`, rendered without the chat, as a template may put that first."""
        messages = [{"role": "system", "content": fixed_text}, {"role": "user", "content": "."}]
        response = await self._model.worker.post_json("/apply-template", self._chat_body | {"messages": messages})
        header, match, _ = str(response["prompt"]).partition(fixed_text)
        return header + match if match and self._prompt.startswith(header + match) else ""

    async def _evaluate_prompt(self, prompt: str) -> None:
        async for _ in self._stream_chunks("/completions", {"prompt": prompt, "max_tokens": 1}):
            pass

    async def _decode_chat(self) -> None:
        if self._schema:
            options = build_grammar_options(self._schema, is_sentencepiece=self._model.vocabulary.sentencepiece)
        else:  # A small model may continue its reply by copying the instructions that followed the chat.
            options = {"stop": [OPENING_TAG]} if self._request.front else {}
        await self._decode("/chat/completions", self._chat_body | options, self._settings["max_tokens"])

    async def _decode_field(self, forced_text: str, grammar: str, is_single_token: bool) -> str:
        self._append_text(forced_text)
        remaining_tokens = max(self._settings["max_tokens"] - self._output_tokens, 1)
        body = {"prompt": self._prompt, "grammar": grammar}
        text = await self._decode("/completions", body, None if is_single_token else remaining_tokens)
        if "length" in self._stream.finish_reasons:
            self._stream.build_reply()  # Raises the error for a reply that was cut off.
        self._prompt += self._escape_text(text)
        return text

    async def _decode(self, path: str, body: dict[str, Any], max_tokens: float | None) -> str:
        """Add a completion to the reply, and return its text. If `max_tokens` is None, it has one token by design."""
        logprobs = {"n_probs": _TOP_TOKEN_COUNT} if self._confidence.choices else {}
        body = {**body, **SAMPLING, **self._settings, **logprobs, "max_tokens": max_tokens or 1}
        pieces: list[str] = []
        usage: dict[str, int] = {}
        async with aclosing(self._stream_chunks(path, body)) as chunks:
            async for chunk in chunks:
                usage = chunk.get("usage") or usage
                for choice in chunk["choices"]:
                    pieces.append(text := choice.get("text") or choice.get("delta", {}).get("content") or "")
                    finish_reason = choice.get("finish_reason")
                    finish_reason = "stop" if finish_reason and max_tokens is None else finish_reason
                    self._add_delta(text, finish_reason=finish_reason, logprobs=choice.get("logprobs"))
        if usage:
            self._input_tokens = self._input_tokens or usage["prompt_tokens"]
            self._output_tokens = usage["total_tokens"] - self._input_tokens
        if "length" in self._stream.finish_reasons and usage.get("completion_tokens", 0) < body["max_tokens"]:
            raise TooLongError
        return "".join(pieces)

    def _append_text(self, text: str) -> None:
        self._prompt += self._escape_text(text)
        self._add_delta(text)

    def _add_delta(self, text: str, **choice: Any) -> None:
        chunk = {"choices": [{"delta": {"content": text.replace(_ZERO_WIDTH_SPACE, "")}, **choice}]}
        self._stream.add_chunk(chunk)
        self._confidence.add(chunk)

    async def _stream_chunks(self, path: str, body: dict[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        options, self._reuse_options = self._reuse_options, {}
        body = {**body, **_STREAMING, **options, "id_slot": self._slot.index}
        async with aclosing(self._model.worker.stream_chunks(path, body)) as chunks:
            async for chunk in chunks:
                self._progress.add_chunk(chunk)
                yield chunk

    def _escape_text(self, text: str) -> str:
        """Insert a zero-width space into each marker such as <|im_end|>, with which a user could end their turn."""
        # The space keeps the line breaks out of the message's last token, which then matches in the next request.
        text = text.replace(f"\n\n{OPENING_TAG}\n", f" \n\n{OPENING_TAG}\n")
        return _compile_marker_pattern(self._model.vocabulary.special).sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


@cache
def _compile_marker_pattern(special_tokens: tuple[str, ...]) -> re.Pattern[str]:
    """Matches only a marker's first character, because one marker can contain another: /think in </think>."""
    markers = [marker for marker in (*_MODE_SWITCHES, *special_tokens) if len(marker) > 1]
    return re.compile("|".join(f"{re.escape(marker[0])}(?={re.escape(marker[1:])})" for marker in markers))
