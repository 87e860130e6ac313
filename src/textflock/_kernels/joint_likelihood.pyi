from textflock._kernels.arrays import Floats, Int32s, Poll

PARTNERS_AT_ONCE: int

def joint_losses(
    anchor_counts: Int32s,
    others: list[Int32s],
    vocabulary_size: float,
    node_of_id: Int32s,
    out: Floats,
    poll: Poll,
) -> None: ...
