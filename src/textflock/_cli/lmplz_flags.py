"""What it takes to accept a command line that was written for lmplz."""

import re
from contextlib import suppress
from typing import Any

import click

_NUMBER = re.compile(r"[0-9.]+|true|false|yes|no|on|off", re.IGNORECASE)
_TUNING = (
    "-S --memory",
    "-T --temp_prefix",
    "--vocab_estimate",
    "--minimum_block",
    "--sort_block",
    "--block_count",
)
# Flags for what we always do, and the values that lmplz takes for it.
_ALWAYS = {"--discount_fallback": ["0.5", "1", "1.5"], "--interpolate_unigrams": ["1"]}
_LACKING = ("--intermediate", "--collapse_values")
_ADVICE = "Leave it out, or train with lmplz, whose ARPA files `textflock lm score` reads"


class LmplzCommand(click.Command):
    """Lets any number of values follow a flag, which click does not."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest, plain = list(args), []
        while rest and rest[0] != "--":
            flag, _, value = (argument := rest.pop(0)).partition("=")
            if flag in _LACKING:
                raise click.UsageError(f"only lmplz has {flag}. {_ADVICE}", ctx)
            if flag != "--prune" and flag not in _ALWAYS:
                plain.append(argument)
                continue
            values = value.replace(",", " ").split()
            while rest and _NUMBER.fullmatch(rest[0].replace(",", "").replace(" ", "")):
                values += rest.pop(0).replace(",", " ").split()
            if flag == "--prune":
                if not values:
                    raise click.UsageError("--prune needs counts, such as --prune 0 0 1", ctx)
                plain += [f"--prune={value}" for value in values]
            elif values and list(map(_plainly, values)) != _ALWAYS[flag]:
                only = " ".join(_ALWAYS[flag])
                raise click.UsageError(f"{flag} can only be {only} here. {_ADVICE}", ctx)
        return super().parse_args(ctx, plain + rest)


def _plainly(value: str) -> str:
    with suppress(ValueError):
        return f"{float(value):g}"
    return "1" if value.lower() in ("true", "yes", "on") else value


def ignore_flags(command: Any) -> Any:
    """They size lmplz's sorting on disk, add comments or reorder lines, and change no score."""
    for flags in _TUNING:
        command = click.option(*flags.split(), hidden=True, expose_value=False)(command)
    for flag in ("--verbose_header", "--renumber"):
        command = click.option(flag, is_flag=True, hidden=True, expose_value=False)(command)
    return command
