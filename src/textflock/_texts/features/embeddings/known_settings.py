"""The settings of sentence-transformers that we heed, or that leave a text's vector alone.

Any other may change the vectors, so a model that has one is not ours to run.
"""

from typing import Any

from textflock._texts.features.embeddings.files import UnsupportedError

_ANY = object()
# Each key has _ANY, a tuple of the values that we can run, or the like for the keys inside it.
Known = dict[str, Any]


def _any(*keys: str) -> Known:
    return dict.fromkeys(keys, _ANY)


_LOADING = _any("trust_remote_code")
_TOKENIZER = _LOADING | _any("model_max_length", "truncation_side", "do_lower_case")
_TOKENIZER |= _any("strip_accents", "tokenize_chinese_chars") | {"padding_side": ("right",)}
_CALL = _any("max_length", "padding", "pad_to_multiple_of") | {
    "truncation": (True, "longest_first", "only_first"),
    "add_special_tokens": (True,),
}
_MEDIA = _any("audio", "image", "video")

TRANSFORMER: Known = {
    **_any("max_seq_length", "do_lower_case", "unpad_inputs", "backend"),
    **_any("query_length", "document_length", "query_expansion"),  # for searches alone
    **dict.fromkeys(("model_args", "model_kwargs", "config_args", "config_kwargs"), _LOADING),
    **dict.fromkeys(("tokenizer_args", "processor_kwargs"), _TOKENIZER),
    "processing_kwargs": {"text": _CALL, "common": _CALL, **_MEDIA},
    "transformer_task": ("feature-extraction",),
    "modality_config": {
        "text": ({"method": "forward", "method_output_name": "last_hidden_state"},)
    },
    "module_output_name": ("token_embeddings",),
}
POOLING: Known = {
    **_any("embedding_dimension", "word_embedding_dimension", "include_prompt", "pooling_mode"),
    **_any(*(f"pooling_mode_{mode}_tokens" for mode in ("mean", "max", "mean_sqrt_len"))),
    **_any("pooling_mode_cls_token", "pooling_mode_weightedmean_tokens", "pooling_mode_lasttoken"),
}


def refuse_unknown(settings: dict[str, Any], known: Known, within: str = "") -> None:
    for key, value in settings.items():
        allowed = known.get(key, ())
        if value is None or value == {} or allowed is _ANY:
            continue
        if isinstance(allowed, dict):
            refuse_unknown(value, allowed, f"{within}{key}.")
        elif value not in allowed:
            raise UnsupportedError(f"it sets {within}{key} to {value!r}")
