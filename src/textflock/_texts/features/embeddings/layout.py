"""What a model's settings say, as sentence-transformers reads them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textflock._kernels.arrays import Singles
from textflock._texts.features.embeddings import known_settings
from textflock._texts.features.embeddings.files import ModelFiles, UnsupportedError

_POOLINGS: dict[str, Callable[[Singles], Singles]] = {
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
}
_KIND, _STEPS = "SentenceTransformer", ["Transformer", "Pooling", "Normalize"]
_TWO_RESERVED_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet")
_ONCE_NAMED_APART = ("roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_USUAL_POSITIONS = 512


@dataclass(frozen=True)
class Layout:
    """`folder` holds the network and its tokenizer, and is empty or ends in a slash."""

    folder: str
    config: dict[str, Any]
    pool: Callable[[Singles], Singles]
    most_tokens: int
    keeps_the_end: bool = False
    lower_case: bool = False
    tokenizer: dict[str, Any] = field(default_factory=dict)
    prompt: str = ""
    width: int | None = None
    names_its_pooling: bool = True


def basic_layout_of(files: ModelFiles) -> Layout:
    """From the length limit and the pooling alone, for a stored model that was fitted so."""
    config = files.settings("config.json")
    limit = files.settings("sentence_bert_config.json").get("max_seq_length") or min(
        config.get("max_position_embeddings", _USUAL_POSITIONS), _USUAL_POSITIONS
    )
    return Layout("", config, _pooling(files.settings("1_Pooling/config.json")), limit)


def layout_of(files: ModelFiles) -> Layout:
    folders = _folders(files)
    folder = folders.get("Transformer", "")
    config = files.settings(f"{folder}config.json")
    pooling_file = f"{folders.get('Pooling', '1_Pooling/')}config.json"
    if "Pooling" in folders:
        files.require_file(pooling_file)
    pooling = files.settings(pooling_file)
    own = files.settings(f"{folder}sentence_bert_config.json")
    if not own and (kind := config.get("model_type")) in _ONCE_NAMED_APART:
        own = files.settings(f"{folder}sentence_{kind}_config.json")
    known_settings.refuse_unknown(own, known_settings.TRANSFORMER)
    known_settings.refuse_unknown(pooling, known_settings.POOLING)
    overrides = own.get("tokenizer_args") or own.get("processor_kwargs") or {}
    calls = own.get("processing_kwargs") or {}
    call = (calls.get("text") or {}) | (calls.get("common") or {})
    limit = call.get("max_length") or overrides.get("model_max_length") or own.get("max_seq_length")
    tokenizer = files.settings(f"{folder}tokenizer_config.json")
    tokenizer |= overrides
    whole = files.settings("config_sentence_transformers.json")
    prompt = (whole.get("prompts") or {}).get(whole.get("default_prompt_name")) or ""
    causal = (config.get("architectures") or [""])[0].endswith("ForCausalLM")
    refusals = {
        "leaves its prompt out of the pooling": prompt and not pooling.get("include_prompt", True),
        f"is a {whole.get('model_type')}": whole.get("model_type") not in (None, _KIND),
        "uses lasttoken": not pooling and causal and config.get("is_causal", True),
        "has a chat template": not folders and tokenizer.get("chat_template"),
        "splits special tokens": tokenizer.get("split_special_tokens"),
        "has an adapter": files.find(f"{folder}adapter_config.json"),
    }
    for reason, holds in refusals.items():
        if holds:
            raise UnsupportedError(f"it {reason}")
    return Layout(
        folder,
        config,
        _pooling(pooling),
        int(limit or min(tokenizer.get("model_max_length") or np.inf, _positions(config))),
        tokenizer.get("truncation_side") == "left",
        bool(own.get("do_lower_case")),
        tokenizer,
        prompt,
        whole.get("truncate_dim"),
        bool(pooling),
    )


def _folders(files: ModelFiles) -> dict[str, str]:
    """The folder of each of the model's steps, if it lists them."""
    # Static embeddings and adapters come without config.json.
    if not any(map(files.find, ("config.json", "modules.json", "adapter_config.json"))):
        raise ValueError(f"{files.source!r} holds no embedding model: found no config.json")
    modules = files.settings("modules.json")
    for module in modules:
        # Some versions of the library would run a folder's code unasked.
        if not module["type"].startswith("sentence_transformers."):
            raise ValueError(
                f"the embedding model {files.source!r} needs code of its own, {module['type']}. If "
                "you trust that, load the model with its library and pass the object as embeddings"
            )
        files.inside(module["path"])
    steps = [module["type"].rpartition(".")[2] for module in modules]
    if steps not in ([], _STEPS[:2], _STEPS):
        unknown = [step for step in steps if step not in _STEPS]
        raise UnsupportedError(f"it uses {unknown[0] if unknown else ' then '.join(steps)}")
    paths = (module["path"] for module in modules)
    return {step: f"{path}/" if path else "" for step, path in zip(steps, paths, strict=True)}


def _positions(config: dict[str, Any]) -> int:
    stated: int = config.get("max_position_embeddings", -1)
    reserved = 2 * (config.get("model_type") in _TWO_RESERVED_POSITIONS)
    return stated - reserved if stated > 0 else _USUAL_POSITIONS


def _pooling(settings: dict[str, Any]) -> Callable[[Singles], Singles]:
    flagged = [
        key.removeprefix("pooling_mode_").partition("_token")[0]
        for key, chosen in settings.items()
        if key.startswith("pooling_mode_") and chosen
    ]
    named = settings.get("pooling_mode") or flagged or "mean"
    if (mode := named if isinstance(named, str) else "+".join(named)) not in _POOLINGS:
        raise UnsupportedError(f"it uses {mode}")
    return _POOLINGS[mode]
