"""The stop words that reverse what a short text says."""

import re

NEGATIONS = {
    "arabic": "لا لم لن ليس ليست",
    "bulgarian": "не няма никога",
    "catalan": "no mai",
    "chinese": "不 没",
    "czech": "ne není nejsou nikdy",
    "danish": "ikke ingen aldrig",
    "dutch": "niet geen nooit",
    "english": "not no never cannot",
    "finnish": "ei en et emme ette eivät",
    "french": "pas non jamais aucun aucune",
    "german": "nicht kein keine keinen keinem keiner keines nie",
    "greek": "δεν μη μην όχι",
    "gujarati": "નથી નહીં નહિ ના ન",
    "hebrew": "לא אין",
    "hindi": "नहीं नही न ना",
    "hungarian": "nem ne nincs soha",
    "indonesian": "tidak tak bukan belum",
    "italian": "non no mai nessun nessuno nessuna",
    "korean": "안 못",
    "malaysian": "tidak tak bukan belum",
    "norwegian": "ikke ikkje ingen aldri",
    "persian": "نه نیست نمی",
    "polish": "nie nigdy",
    "portuguese": "não nunca",
    "romanian": "nu niciodată",
    "russian": "не нет никогда",
    "slovak": "nie nikdy",
    "spanish": "no nunca",
    "swedish": "inte ej icke ingen aldrig",
    "turkish": "değil yok",
    "ukrainian": "не ні немає ніколи",
    "vietnamese": "không chưa",
}
_CONTRACTED = re.compile(r"\b([a-z]{2,6})n['’]t\b", re.IGNORECASE)
_IRREGULAR = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}


def uncontract(text: str) -> str:
    """With "not" for English n't, which would be split into two stop words."""
    return _CONTRACTED.sub(lambda verb: f"{_IRREGULAR.get(verb[1].lower(), verb[1])} not", text)
