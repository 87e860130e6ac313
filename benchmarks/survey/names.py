"""Every public name that can be called. Each must have a row in the survey.

Functions are spelled `linkage` and `metrics.dunn`, methods `NgramModel.fit`, and commands
`textflock lm train`. A class is there through its methods, so a plain record is not listed.
"""

import inspect

import click

import textflock
from textflock._cli import main


def public_names():
    names = set(_commands(main, "textflock")) | {"textflock --help"}
    for name in textflock.__all__:
        thing = getattr(textflock, name)
        if inspect.ismodule(thing):
            names |= set(_members(name, thing))
        elif inspect.isclass(thing):
            names |= set(_methods(name, thing))
        else:
            names.add(name)
    return names


def _members(prefix, module):
    """Without those that are SciPy's own objects, or have a name at the top of the package too."""
    listed = getattr(module, "__all__", None) or [x for x in vars(module) if x[0] != "_"]
    for name in listed:
        thing = getattr(module, name)
        ours = inspect.isroutine(thing) and thing.__module__.startswith("textflock")
        if ours and thing is not getattr(textflock, name, None):
            yield f"{prefix}.{name}"


def _methods(prefix, kind):
    """Without those that it inherits from another library, or leaves to its users to write."""
    if getattr(kind, "_is_protocol", False):
        return
    for name, thing in inspect.getmembers(kind, inspect.isroutine):
        ours = (getattr(thing, "__module__", None) or "").startswith("textflock")
        if ours and name[0] != "_" and not getattr(thing, "__isabstractmethod__", False):
            yield f"{prefix}.{name}"


def _commands(group, prefix):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from _commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"
