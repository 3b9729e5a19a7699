"""Dead air as a sensor shows it."""

from streamscene.events import DeadAir, Status, StreamEvent, Window

_WINDOWS_TO_CONFIRM = 2  # if sound is back with the stream, the all-clear comes before the second window


class DeadAirSensor:
    """Off while its stream is offline. Dead air outlasts a gap without a new event, so the sensor resumes by itself."""

    def __init__(self) -> None:
        self.on = False
        self._announced = False
        self._windows_since_online = 0

    def take(self, event: StreamEvent) -> None:
        match event:
            case DeadAir():
                self._announced = event.on
                self.on = event.on
            case Status(online=False):
                self._windows_since_online = 0
                self.on = False
            case Window():
                self._windows_since_online += 1
                if self._windows_since_online >= _WINDOWS_TO_CONFIRM:
                    self.on = self._announced
