"""What a model's settings say, as sentence-transformers reads them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textflock._kernels.arrays import Singles
from textflock._texts.embeddings.files import ModelFiles

_POOLINGS: dict[str, Callable[[Singles], Singles]] = {
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
}
_STEPS = ("Transformer", "Pooling", "Normalize")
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
    tokenizer_lowers: bool | None = None
    prompt: str = ""
    width: int | None = None


def first_layout_of(files: ModelFiles) -> Layout:
    """The few settings that the first release read. What was fitted then must answer as before."""
    config = files.settings("config.json")
    limit = files.settings("sentence_bert_config.json").get("max_seq_length") or min(
        config.get("max_position_embeddings", _USUAL_POSITIONS), _USUAL_POSITIONS
    )
    return Layout("", config, _pooling(files.settings("1_Pooling/config.json"), files), limit)


def layout_of(files: ModelFiles) -> Layout:
    config = files.settings("config.json")  # which shows whether there is such a model
    modules = files.settings("modules.json")
    paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    if unknown := sorted(paths.keys() - _STEPS):
        raise files.unsupported(f"it uses {unknown[0]}")
    folders = {step: f"{path}/" if path else "" for step, path in paths.items()}
    if folder := folders.get("Transformer", ""):
        config = files.settings(f"{folder}config.json")
    pooling_file = f"{folders.get('Pooling', '1_Pooling/')}config.json"
    if "Pooling" in folders:
        files.needed(pooling_file)
    pooling = files.settings(pooling_file)
    own = files.settings(f"{folder}sentence_bert_config.json")
    if not own and (kind := config.get("model_type")) in _ONCE_NAMED_APART:
        own = files.settings(f"{folder}sentence_{kind}_config.json", unless_offline=True)
    overrides = own.get("tokenizer_args") or own.get("processor_kwargs") or {}
    limit = overrides.get("model_max_length") or own.get("max_seq_length")
    tokenizer = files.settings(f"{folder}tokenizer_config.json", unless_offline=bool(limit))
    tokenizer |= overrides
    whole = files.settings("config_sentence_transformers.json", unless_offline=True)
    prompt = (whole.get("prompts") or {}).get(whole.get("default_prompt_name")) or ""
    if prompt and not pooling.get("include_prompt", True):
        raise files.unsupported("it leaves its prompt out of the pooling")
    return Layout(
        folder,
        config,
        _pooling(pooling, files),
        int(limit or min(tokenizer.get("model_max_length") or np.inf, _positions(config))),
        tokenizer.get("truncation_side") == "left",
        bool(own.get("do_lower_case")),
        tokenizer.get("do_lower_case"),
        prompt,
        whole.get("truncate_dim"),
    )


def _positions(config: dict[str, Any]) -> int:
    stated: int = config.get("max_position_embeddings", -1)
    reserved = 2 * (config.get("model_type") in _TWO_RESERVED_POSITIONS)
    return stated - reserved if stated > 0 else _USUAL_POSITIONS


def _pooling(settings: dict[str, Any], files: ModelFiles) -> Callable[[Singles], Singles]:
    flagged = [
        key.removeprefix("pooling_mode_").partition("_token")[0]
        for key, chosen in settings.items()
        if key.startswith("pooling_mode_") and chosen
    ]
    named = settings.get("pooling_mode") or flagged or "mean"
    if (mode := named if isinstance(named, str) else "+".join(named)) not in _POOLINGS:
        raise files.unsupported(f"it uses {mode}")
    return _POOLINGS[mode]
