"""What is kept of each run of audio, so that it can be compared with all others at the end."""

from typing import NamedTuple


class Take(NamedTuple):
    """It travels between processes and into the journal, so its arrays are bytes."""

    start_s: float
    end_s: float
    planes: bytes  # for each frame, two words of bits, and two that say which of them are clear
    peaks: bytes  # the highest, each as `keeper.PEAK`
