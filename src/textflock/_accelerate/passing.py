"""How a stand-in hands a call to the original."""


class PassOnError(Exception):
    """Its message is the reason that the report gives."""


def pass_on_if(condition: object, reason: str) -> None:
    if condition:
        raise PassOnError(reason)
