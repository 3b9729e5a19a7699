"""What the dashboard says about its keys: the line at the bottom, and the help."""

from itertools import zip_longest

from rich.cells import cell_len

from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.dashboard.text import Line, Styled, fit, wrapped
from streamscene.sinks.dashboard.view import View

_MOST_REPLY_LINES = 3
_KEY = 8  # widths in the help, in cells
_MEANING = 44
_KEYS = [
    ("← → Tab", "choose a stream"),
    ("↑ ↓", "choose an effect"),
    ("/", "choose an effect by its name"),
    ("Esc", "choose none"),
    ("", ""),
    ("p", "pause the stream, or resume it"),
    ("m", "mute its alerts, or unmute them"),
    ("c", "switch its clips off or on"),
    ("+ -", "move the chosen effect's threshold"),
    ("0", "put that threshold back"),
    ("n", "name the running scene"),
    ("", ""),
    ("w", "the last event was wrong"),
    ("r", "the last event was right"),
    ("t", "teach: say what the last sound was"),
    ("u", "undo the last correction"),
    ("", ""),
    ("?", "close this help"),
    ("q", "quit; if attached, listening goes on"),
]
_MARKS = [
    ("●", "online"),
    ("!", "trouble with the signal"),
    ("‖", "paused"),
    ("✕", "offline"),
    ("", ""),
    ("▶", "sounding"),
    ("▷", "sounding, but muted"),
    ("┃", "threshold"),
    ("›", "the chosen effect"),
]


def help_lines() -> list[Line]:
    lines: list[Line] = [[]]
    for (key, action), (mark, meaning) in zip_longest(_KEYS, _MARKS, fillvalue=("", "")):
        keys = [Styled(" " + fit(key, _KEY), "bold"), Styled(fit(action, _MEANING))]
        lines.append([*keys, Styled(fit(mark, 2), "bold"), Styled(meaning)])
    return lines


def bottom_lines(state: DashboardState, view: View, width: int) -> list[Line]:
    """What is being typed, or else the last reply, or else the main keys."""
    if view.question:
        typed = f"{view.question.text}: {view.question.answer}█  (Enter, or Esc to cancel)"
        return [[Styled(line, "bold")] for line in wrapped(typed, width)]
    if view.reply:
        style = "bold red" if view.reply.is_refusal else "bold"
        return [[Styled(line, style)] for line in wrapped(view.reply.text, width)[:_MOST_REPLY_LINES]]
    return [_key_line(state, view, width)] if view.has_keys else []


def _key_line(state: DashboardState, view: View, width: int) -> Line:
    """As many as fit, the most useful first. `w` names the event that it would mark."""
    stream = state.streams[view.stream]
    keys = [("?", "help")]
    if event := stream.last_event(view.effect):
        keys.append(("w", f"not {event.effect}"))
    if view.effect:
        keys.append(("+ -", "threshold"))
    if len(state.streams) > 1:
        keys.append(("←→", "stream"))
    keys += [("↑↓", "effect"), ("p", "resume" if stream.paused else "pause"), ("n", "name scene"), ("q", "quit")]
    keys += [("m", "unmute" if stream.muted else "mute"), ("t", "teach"), ("u", "undo")]
    line = []
    for key, action in keys:
        width -= cell_len(f"{key} {action}  ")
        if width >= 0:
            line += [Styled(key, "bold"), Styled(f" {action}  ", "dim")]
    return line
