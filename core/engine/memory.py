"""A mapping that forgets what was used least recently."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memory(Generic[Value]):
    """Holds entries up to a total weight, and always the newest. Safe across threads."""

    def __init__(self, capacity: float) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[str, tuple[Value, float]] = OrderedDict()
        self._weight = 0.0
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> Value:
        with self._lock:
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def keep(self, key: str, value: Value, weight: float = 1) -> Value:
        with self._lock:
            if key in self._entries:
                self._weight -= self._entries.pop(key)[1]
            self._entries[key] = (value, weight)
            self._weight += weight
            while self._weight > self._capacity and len(self._entries) > 1:
                self._weight -= self._entries.popitem(last=False)[1][1]
        return value
