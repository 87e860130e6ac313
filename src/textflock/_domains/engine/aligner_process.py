"""Trains sil-thot's fast_align in one direction: `python aligner_process.py GIVEN EXPLAINED OUT`.

It runs as a program of its own, because sil-thot holds the GIL, cannot be interrupted, and uses
OpenMP, which hangs after fork. Each input has one sentence a line. For each explained word, the
output holds the place of its given word, counted from 1, or 0 for none.
"""

import sys
from array import array

_ITERATIONS = 3


def main(given: str, explained: str, out: str) -> None:
    from thot.alignment import FastAlignModel

    model = FastAlignModel()
    model.emit_training_alignments = True
    with open(given, encoding="ascii") as left, open(explained, encoding="ascii") as right:
        for one, other in zip(left, right, strict=True):
            model.add_sentence_pair(one.split(), other.split())
    model.start_training()
    for _ in range(_ITERATIONS):
        model.train()
    model.end_training()
    places = array("h")
    for pair in range(model.num_sentence_pairs):
        places.extend(model.get_training_alignment(pair)[1].to_list())
    with open(out, "wb") as file:
        file.write(places)


if __name__ == "__main__":
    main(*sys.argv[1:])
