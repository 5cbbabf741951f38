"""Convert a model from safetensors to GGUF, a tensor at a time. llama.cpp's own converter needs PyTorch."""

import json
from collections.abc import Callable
from math import pi, prod
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.embedded.local_files import WEIGHTS

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "mistral": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
_INTERLEAVED = (gguf.MODEL_ARCH.LLAMA, gguf.MODEL_ARCH.SMOLLM3)
"""For these llama.cpp rotates neighbouring dimensions, where Transformers rotates the two halves of a head."""
_STORED = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
_PRE_TOKENIZERS = {
    _CONTRACTIONS + r"\p{N}{1,3}|": "llama-bpe",
    _CONTRACTIONS + r"\p{N}|": "qwen2",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|": "tekken",
    "Digits ByteLevel": "smollm",
    "ByteLevel": "gpt-2",
}
"""How a pre-tokenizer begins, and llama.cpp's name for it."""
_CHUNK_VALUE_COUNT = 1 << 18
"""Few enough to stay in the processor's cache."""


def converted_size(parameters: int) -> float:
    values, size = gguf.GGML_QUANT_SIZES[_choose_quantisation(parameters)]
    return parameters / values * size


def _choose_quantisation(parameters: int) -> Type:
    """A small model loses too much at 4 bits, and is quick enough at 8."""
    return Type.Q8_0 if parameters < 1e9 else Type.Q4_0


def _create_unsupported_error(detail: str) -> ModelError:
    return ModelError(Phrase("local.cannot_convert", detail=detail))


def check(config: dict[str, Any]) -> None:
    """Refuse what the configuration alone rules out, so that no weights are downloaded in vain."""
    if config.get("model_type") not in _ARCHITECTURES:
        raise _create_unsupported_error(f"model_type: {config.get('model_type')}")
    if method := config.get("quantization_config"):
        raise _create_unsupported_error(f"quant_method: {method.get('quant_method')}")
    if (scaling := _get_rope_parameters(config)["rope_type"]) not in ("default", "llama3"):
        raise _create_unsupported_error(f"rope_type: {scaling}")


def convert(directory: Path, target: Path, progress: Callable[[float], None]) -> None:
    config = json.loads((directory / "config.json").read_bytes())
    check(config)
    architecture = _ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_dimensions(writer, config)
    _add_tokenizer(writer, directory, config["vocab_size"])
    tensors = _read_tensors(directory, gguf.get_tensor_name_map(architecture, config["num_hidden_layers"]))
    total, done = sum(prod(tensor.shape) for tensor in tensors.values()), 0
    types = {name: _choose_tensor_type(name, tensor.shape, total) for name, tensor in tensors.items()}
    for name, tensor in tensors.items():
        size = prod(gguf.quant_shape_to_byte_shape(tensor.shape, types[name]))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, types[name])
    if (factors := _compute_rope_factors(config)) is not None:
        writer.add_tensor_info("rope_freqs.weight", factors.shape, factors.dtype, factors.nbytes)
    heads = {"attn_q": config["num_attention_heads"], "attn_k": _get_key_head_count(config)}
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tensors.items():
            rows = _quantise_tensor(tensor, types[name])
            if architecture in _INTERLEAVED and (count := heads.get(name.split(".")[-2])):
                rows = rows.reshape(count, 2, tensor.shape[0] // count // 2, -1).swapaxes(1, 2).reshape(rows.shape)
            writer.write_tensor_data(rows)
            done += prod(tensor.shape)
            progress(done / total)
        if factors is not None:
            writer.write_tensor_data(factors)
    finally:
        writer.close()


def _read_tensors(directory: Path, names: gguf.TensorNameMap) -> dict[str, LocalTensor]:
    tensors = {}
    for file in sorted(directory.glob(WEIGHTS)):
        for name, tensor in SafetensorsLocal(file).tensors.items():
            if name.endswith("rotary_emb.inv_freq"):
                continue
            gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
            if not gguf_name or tensor.dtype not in _STORED:
                raise _create_unsupported_error(f"{name}: {tensor.dtype}")
            tensors[gguf_name] = tensor
    return tensors


def _choose_tensor_type(name: str, shape: tuple[int, ...], parameters: int) -> Type:
    if len(shape) == 1 or shape[-1] % gguf.GGML_QUANT_SIZES[Type.Q4_0][0]:
        return Type.F32
    return _choose_quantisation(parameters) if name.startswith("blk.") else Type.Q8_0


def _quantise_tensor(tensor: LocalTensor, tensor_type: Type) -> NDArray[Any]:
    """The file is read and not mapped, as mapped pages would count as this process's memory."""
    width, count = tensor.shape[-1], prod(tensor.shape[:-1])
    step, parts = max(1, _CHUNK_VALUE_COUNT // width), []
    with tensor.data_range.filename.open("rb") as file:
        file.seek(tensor.data_range.offset)
        for row in range(0, count, step):
            rows = min(step, count - row)
            values = np.fromfile(file, _STORED[tensor.dtype], rows * width).reshape(rows, width)
            if tensor.dtype == "BF16":
                values = (values.astype(np.uint32) << 16).view(np.float32)
            parts.append(gguf.quantize(values.astype(np.float32, copy=False), tensor_type))
    return np.concatenate(parts)


def _get_key_head_count(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _get_head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _get_rope_parameters(config: dict[str, Any]) -> dict[str, Any]:
    """Transformers 5 moved these under one key."""
    parameters = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_theta": config.get("rope_theta", 10000.0),
        "rope_type": parameters.get("type", "default"),
        **parameters,
    }


def _compute_rope_factors(config: dict[str, Any]) -> NDArray[np.float32] | None:
    """Llama 3.1's scaling of long wavelengths, which GGUF holds as a tensor."""
    rope, size = _get_rope_parameters(config), _get_head_size(config)
    if rope["rope_type"] != "llama3":
        return None
    wavelengths = 2 * pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    smooth = np.clip((rope["original_max_position_embeddings"] / wavelengths - low) / (high - low), 0, 1)
    return np.asarray(1 / ((1 - smooth) / rope["factor"] + smooth), np.float32)


def _add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_get_key_head_count(config))
    writer.add_key_length(_get_head_size(config))
    writer.add_value_length(_get_head_size(config))
    writer.add_rope_dimension_count(_get_head_size(config))
    writer.add_rope_freq_base(_get_rope_parameters(config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)


def _add_tokenizer(writer: gguf.GGUFWriter, directory: Path, size: int) -> None:
    tokenizer = json.loads((directory / "tokenizer.json").read_bytes())
    model = tokenizer["model"]
    if model["type"] != "BPE":
        raise _create_unsupported_error(f"tokenizer: {model['type']}")
    sentencepiece = bool(model.get("byte_fallback"))
    tokens, types = [f"[PAD{number}]" for number in range(size)], [gguf.TokenType.UNUSED] * size
    for text, number in model["vocab"].items():
        byte = sentencepiece and len(text) == len("<0xFF>") and text.startswith("<0x")
        tokens[number], types[number] = text, gguf.TokenType.BYTE if byte else gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_tokenizer_model("llama" if sentencepiece else "gpt2")
    if sentencepiece:
        # SentencePiece merges by score, so the earlier a merge makes a token, the higher that token scores.
        merged_tokens = ["".join(pair.split(" ") if isinstance(pair, str) else pair) for pair in model["merges"]]
        ranks = {text: rank for rank, text in reversed(list(enumerate(merged_tokens)))}
        writer.add_token_scores([-float(ranks.get(text, len(merged_tokens))) for text in tokens])
    else:
        writer.add_tokenizer_pre(_get_pre_tokenizer_name(tokenizer["pre_tokenizer"] or {"type": "none"}))
    special = gguf.SpecialVocab(directory, load_merges=not sentencepiece, n_vocab=size)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def _get_pre_tokenizer_name(pre_tokenizer: dict[str, Any]) -> str:
    steps = pre_tokenizer.get("pretokenizers", [pre_tokenizer])
    described = " ".join(step.get("pattern", {}).get("Regex") or step["type"] for step in steps)
    for prefix, name in _PRE_TOKENIZERS.items():
        if described.startswith(prefix):
            return name
    raise _create_unsupported_error(f"pre_tokenizer: {described[:60]}")
