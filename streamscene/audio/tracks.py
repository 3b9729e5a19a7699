"""Which of an input's audio tracks is heard, and which of its channels."""

from collections.abc import Callable, Sequence

import av
from av.container import InputContainer
from av.stream import Disposition

from streamscene.audio.pieces import Audio
from streamscene.errors import InputError
from streamscene.files import printable

NO_AUDIO = "there is no audio track; switch audio on at its source, or use an input that has it"
_UNKNOWN_CODEC = "its audio is in a codec that cannot be decoded; convert it to a common one, such as AAC"
_UNDETERMINED = "und"


class TrackChoice:
    """What a user asked for: a number from 1, a language, or neither."""

    def __init__(self, wanted: int | str | None = None, tell: Callable[[str], None] | None = None) -> None:
        """`tell` is given a line, once, if tracks are skipped that the user has not passed over."""
        self.wanted = wanted
        self._tell = tell

    def among(self, container: InputContainer) -> av.AudioStream:
        """Unless one was asked for, it is the track that a player would choose."""
        tracks = container.streams.audio
        if not tracks:
            raise InputError(NO_AUDIO)
        languages = [track.language or "" for track in tracks]
        readable = [n for n in self.fitting(languages) if tracks[n].codec_context is not None]
        if not readable:
            raise InputError(_UNKNOWN_CODEC)
        chosen = max(readable, key=lambda n: _merit(tracks[n]))
        self.note_skipped(languages, chosen)
        return tracks[chosen]

    def fitting(self, languages: Sequence[str]) -> list[int]:
        """The places of the tracks that are wanted, given each one's language."""
        places = range(len(languages))
        if self.wanted is None:
            return list(places)
        if isinstance(self.wanted, int):
            fitting = [n for n in places if n + 1 == self.wanted]
        else:
            fitting = [n for n in places if _is_in_language(languages[n], self.wanted)]
        if not fitting:
            listed = ", ".join(_described(languages, n) for n in places)
            raise InputError(f"there is no audio track {self.wanted}; give --track one of: {listed}")
        return fitting

    def note_skipped(self, languages: Sequence[str], chosen: int) -> None:
        if self._tell is None or self.wanted is not None or len(languages) == 1:
            return
        skipped = ", ".join(_described(languages, n) for n in range(len(languages)) if n != chosen)
        self._tell(f"reading audio track {_described(languages, chosen)}; skipped {skipped}; choose with --track")
        self._tell = None


ANY_TRACK = TrackChoice()


def _merit(track: av.AudioStream) -> tuple[bool, bool, bool]:
    is_default = bool(track.disposition & Disposition.default)
    was_heard = bool(track.codec_context.sample_rate)  # a transport stream may list a track that it does not send
    is_commentary = bool(track.disposition & (Disposition.comment | Disposition.visual_impaired))
    return is_default, was_heard, not is_commentary


def _described(languages: Sequence[str], place: int) -> str:
    if languages[place] in ("", _UNDETERMINED):
        return str(place + 1)
    return f"{place + 1} ({printable(languages[place])})"


def _is_in_language(tag: str, wanted: str) -> bool:
    """`fr`, `fra` and `fre` are one language, and `fr-CA` is in it."""
    import langcodes  # its tables take a while to load

    if not (langcodes.tag_is_valid(tag) and langcodes.tag_is_valid(wanted)):
        return tag.casefold() == wanted.casefold()
    return f"{langcodes.standardize_tag(tag)}-".startswith(f"{langcodes.standardize_tag(wanted)}-")


def one_channel(audio: Audio, channel: int | None) -> Audio:
    """That channel alone, counted from 1. With None, all of them."""
    if channel is None:
        return audio
    channels = audio.samples.shape[1] if audio.samples.ndim == 2 else 1
    if channel > channels:
        raise InputError(f"there is no channel {channel}, only {channels}; give a lower --channel")
    return Audio(audio.samples.reshape(len(audio.samples), channels)[:, channel - 1 : channel], audio.sample_rate_hz)
