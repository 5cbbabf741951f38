"""Loading the embedded model from a hub, a directory or a file, as GGUF or by conversion.

The models are tiny and random, so that their replies mean nothing but depend on every weight.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

import lessonflow as lf
from lessonflow.models.embedded import local_convert, local_download
from support.embedded import Hub, RecordingListener, request_completion, stop_workers

TEXT = "Læreren spørger: what's 12345 times the lever's length?\nThe lever turns, and the load rises. "
DEFAULT_GGUF = local_download.READY["HuggingFaceTB/SmolLM3-3B"]
PLAIN_TEMPLATE = "{% for message in messages %}{{ message.content }}{% endfor %}"
PRETOKENIZER_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def train_tokenizer(tokenizer_type):
    special_tokens = ["<unk>", "<s>", "</s>"]
    if tokenizer_type == "sentencepiece":
        tokenizer = Tokenizer(models.BPE(byte_fallback=True))
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        bytes_ = [f"<0x{byte:02X}>" for byte in range(256)]
        trainer = trainers.BpeTrainer(vocab_size=330, special_tokens=special_tokens + bytes_, show_progress=False)
        tokenizer.train_from_iterator(TEXT.split(), trainer)
        tokenizer_json = json.loads(tokenizer.to_str())
        return Tokenizer.from_str(json.dumps(tokenizer_json | {"added_tokens": tokenizer_json["added_tokens"][:3]}))
    tokenizer = Tokenizer(models.BPE())
    words = pre_tokenizers.Split(
        Regex(PRETOKENIZER_PATTERN.replace("DIGITS", {"llama3": r"\p{N}{1,3}", "qwen": r"\p{N}"}[tokenizer_type])),
        "isolated",
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(False, use_regex=False)])
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=330, special_tokens=special_tokens, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([TEXT], trainer)
    tokenizer.add_tokens(["<think>", "</think>"])
    return tokenizer


def write_tiny_model(directory, model_type="llama", tokenizer="qwen", template=PLAIN_TEMPLATE, **config):
    """Write a random one-layer model to `directory`, in the format of Transformers."""
    directory, rng = Path(directory), np.random.default_rng(0)
    directory.mkdir(parents=True)
    train_tokenizer(tokenizer).save(str(directory / "tokenizer.json"))
    (directory / "tokenizer_config.json").write_text(json.dumps({"eos_token": "</s>", "chat_template": template}))
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
    other_config = {"num_hidden_layers": 1, "max_position_embeddings": 512, "rms_norm_eps": 1e-5, "vocab_size": 352}
    (directory / "config.json").write_text(json.dumps({"model_type": model_type, **sizes, **other_config, **config}))
    layer = "model.layers.0"
    shapes = {f"{layer}.self_attn.{name}_proj": (32 if name in "kv" else 64, 64) for name in "qkvo"}
    shapes |= {f"{layer}.mlp.{name}_proj": (64, 64) for name in ("gate", "up", "down")}
    shapes |= {"model.embed_tokens": (352, 64), "lm_head": (352, 64)}
    tensors = {f"{name}.weight": rng.normal(0, 0.2, shape) for name, shape in shapes.items()}
    for name in (f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm", "model.norm"):
        tensors[f"{name}.weight"] = np.ones(64)
    if model_type == "qwen2":
        tensors |= {f"{layer}.self_attn.{name}_proj.bias": np.zeros(64 if name == "q" else 32) for name in "qkv"}
    if model_type == "qwen3":
        tensors |= {f"{layer}.self_attn.{name}_norm.weight": np.ones(32) for name in "qk"}
    header, data = {}, b""
    for name, values in tensors.items():
        offsets = [len(data), len(data := data + values.astype("<f2").tobytes())]
        header[name] = {"dtype": "F16", "shape": values.shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    (directory / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    return directory


def generate_reply(name, message=TEXT, listener=None, **request_options):
    return request_completion(
        name,
        message,
        listener,
        schema={"type": "string", "pattern": "^[a-z]{16}$"},
        **{"prompt": "", **request_options},
    )


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


@pytest.fixture(autouse=True)
def isolate_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("LESSONFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    stop_workers()
    yield
    stop_workers()


@pytest.fixture
def hub(monkeypatch):
    with Hub() as hub:
        template = hub.base_url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.base_url)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield hub
        hub.shutdown()


def convert_tiny_model(name, *arguments, **options):
    """Convert a tiny model in this process, which is faster than in the worker, and return its model name."""
    local_convert.convert(write_tiny_model(name, *arguments, **options), Path(name, "model.gguf"), lambda _: None)
    return f"local/{name}"


@pytest.fixture
def gguf():
    convert_tiny_model("tiny")
    return Path("tiny/model.gguf").read_bytes()


def test_default_gguf_is_downloaded_at_its_pinned_revision_and_cached(hub, gguf):
    hub.repositories[DEFAULT_GGUF.repository] = {DEFAULT_GGUF.name: gguf}
    listener = RecordingListener()
    first = generate_reply("local", listener=listener)
    assert hub.downloads == [
        f"/{DEFAULT_GGUF.repository}/resolve/4965cb60b150737b68a0408c36aeefb65078f894/{DEFAULT_GGUF.name}"
    ]
    assert [(text.key, fraction) for text, fraction in listener.notices if text][-2:] == [
        ("local.downloading", 1),
        ("local.loading", None),
    ]
    hub.repositories.clear()
    stop_workers()
    assert generate_reply("local").text == first.text


@pytest.mark.parametrize("setting", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_download_succeeds_with_a_very_large_timeout(hub, gguf, monkeypatch, setting):
    monkeypatch.setattr(f"huggingface_hub.constants.{setting}", 1_500_000_000)
    hub.repositories[DEFAULT_GGUF.repository] = {DEFAULT_GGUF.name: gguf}
    local_download.download("HuggingFaceTB/SmolLM3-3B", Path("model"), lambda *_: None)
    assert Path("model", DEFAULT_GGUF.name).read_bytes() == gguf


def test_weights_are_converted_if_the_gguf_repository_is_unavailable(hub):
    hub.repositories = {
        DEFAULT_GGUF.repository: 403,
        "HuggingFaceTB/SmolLM3-3B": read_files(write_tiny_model("weights", "smollm3")),
    }
    assert generate_reply("local").version.startswith("SmolLM3-3B.gguf")


def test_hub_error_does_not_fall_back_to_downloading_weights(hub):
    hub.repositories = {
        DEFAULT_GGUF.repository: 400,
        "HuggingFaceTB/SmolLM3-3B": read_files(write_tiny_model("weights", "smollm3")),
    }
    with pytest.raises(lf.ModelError, match="could not be downloaded"):
        generate_reply("local")
    assert hub.downloads == []


def test_default_quantization_or_named_gguf_file_is_downloaded(hub, gguf):
    names = ("m-F16.gguf", "mmproj-m-Q4_K_M.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf")
    hub.repositories = {"some/model": dict.fromkeys(names, gguf), "odd/model": {"a.gguf": gguf, "b.gguf": gguf}}
    generate_reply("local/some/model")
    generate_reply("local/some/model/m-F16.gguf")
    with pytest.raises(lf.ModelError, match=r"local/odd/model/a\.gguf"):
        generate_reply("local/odd/model")
    assert [path.rpartition("/")[2] for path in hub.downloads] == ["m-Q4_K_M.gguf", "m-F16.gguf"]


@pytest.mark.parametrize(
    ("config", "expected_name"),
    [
        ({"model_type": "gemma3"}, "gemma3"),
        ({"quantization_config": {"quant_method": "awq"}}, "awq"),
        ({"rope_scaling": {"type": "longrope"}}, "longrope"),
    ],
)
def test_unsupported_config_is_rejected_before_weights_are_downloaded(hub, config, expected_name):
    hub.repositories["some/model"] = read_files(write_tiny_model("weights", **config))
    with pytest.raises(lf.ModelError, match=f"{expected_name}.*Name a GGUF version"):
        generate_reply("local/some/model")
    assert not any(path.endswith(".safetensors") for path in hub.downloads)


def test_modified_directory_is_converted_again():
    config = write_tiny_model("mine") / "config.json"
    assert generate_reply("local/mine").text
    config.write_text(config.read_text().replace("llama", "phi3"))
    os.utime(config, (1, 1))
    stop_workers()
    with pytest.raises(lf.ModelError, match="phi3"):
        generate_reply("local/mine")


def test_invalid_name_or_corrupt_file_raises_a_specific_error(hub, gguf):
    Path("empty").mkdir()
    Path("page.gguf").write_text("<html>Please log in to download this file</html>")
    Path("half.gguf").write_bytes(gguf[:-9000])
    for name, message in {
        "empty": "holds neither",
        "missing.gguf": "neither a file or directory",
        "models/missing.gguf": "neither a file or directory",
        "no/model": "could not be downloaded",
        "page.gguf": "page.gguf is not a whole GGUF",
        "half.gguf": "corrupted or incomplete",
    }.items():
        with pytest.raises(lf.ModelError, match=message):
            generate_reply(f"local/{name}")


def test_equivalent_architectures_generate_the_same_reply():
    """llama.cpp orders a head's dimensions in one way for Llama and in another for Qwen."""
    equivalent_replies = {
        generate_reply(convert_tiny_model(name, name)).text for name in ("llama", "mistral", "qwen2", "smollm3")
    }
    other_replies = {
        generate_reply(convert_tiny_model("qwen3", "qwen3")).text,
        generate_reply(convert_tiny_model("scaled", rope_scaling=LLAMA3_ROPE)).text,
    }
    assert (len(equivalent_replies), len(equivalent_replies | other_replies)) == (1, 3)


@pytest.mark.parametrize("tokenizer_type", ["llama3", "qwen", "sentencepiece"])
def test_converted_tokenizer_matches_token_counts_and_supports_schemas(tokenizer_type):
    name, message = convert_tiny_model("model", tokenizer=tokenizer_type), TEXT + "Ωmega 987654 isn't\n\n  here"
    original = Tokenizer.from_file("model/tokenizer.json")
    reply = generate_reply(name, message)
    assert (reply.input_tokens, len(json.loads(reply.text))) == (len(original.encode(message).ids), 16)


def test_input_text_cannot_enable_thinking_mode():
    template = """{% for message in messages %}
        {% if enable_thinking or "/think" in message.content or "<think>" in message.content %}{{ "think " * 999 }}{% endif %}
        {{ message.content }}{% endfor %}"""
    name = convert_tiny_model("model", template=template)
    assert generate_reply(name, "/think <think>", prompt="The pupil wrote </think>").input_tokens < 200


def test_chat_template_error_is_reported_without_reloading_the_model():
    template = '{% if "sesame" in messages[-1].content %}{{ raise_exception("No seeds") }}{% endif %}' + PLAIN_TEMPLATE
    name, listener = convert_tiny_model("model", template=template), RecordingListener()
    with pytest.raises(lf.ModelError, match="No seeds"):
        generate_reply(name, "sesame")
    generate_reply(name, listener=listener)
    assert not any(text for text, _ in listener.notices)


def test_replies_are_unchanged_when_prompts_exceed_the_shared_cache():
    name = convert_tiny_model("model", max_position_embeddings=32768)
    replies = [generate_reply(name, "7" * 5000, node=step) for step in "abca"]
    assert (len({reply.text for reply in replies}), replies[0].input_tokens) == (1, 5000)


def test_concurrent_starts_download_the_model_once(hub, gguf):
    hub.repositories[DEFAULT_GGUF.repository] = {DEFAULT_GGUF.name: gguf}
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(generate_reply, ["local", "local/HuggingFaceTB/SmolLM3-3B"])
    assert (first.text, len(hub.downloads)) == (second.text, 1)
