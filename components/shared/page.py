"""What a page declares: its controls, its panels, and what its buttons do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from screenroom.core.engine.settings import Setting, Settings, describe
from screenroom.core.workspace.reviews.notes import Subject


@dataclass(frozen=True)
class Control:
    """A setting's type picks its control: a switch, a slider (given a range), a number or a list."""

    group: type[Settings]
    name: str
    live: bool = False  # the page follows the drag; for settings that refit nothing
    log: bool = False
    percent: bool = False  # shown times 100
    lines: int = 0  # typed text, on this many lines, in place of a list
    buttons: bool = False  # a few choices side by side, in place of a list
    also: Mapping[str, Any] = field(default_factory=dict)  # what else changes when the user moves it
    placeholder: str = ""

    @cached_property
    def setting(self) -> Setting:
        return next(each for each in describe(self.group) if each.name == self.name)


@dataclass(frozen=True)
class Adapted:
    """How a control follows the data. None leaves that part alone."""

    options: Mapping[str, str] | Sequence[str] | None = None  # value: label
    value: Any = None  # shown in place of the setting's own: a worked-out default, or a tied value
    low: float | None = None
    high: float | None = None
    hidden: bool | None = None
    placeholder: str | None = None


@dataclass(frozen=True)
class Panel:
    """`draw` returns a figure, a `Table` or components, perhaps `Captioned`; or None, to hide the panel."""

    id: str
    draw: Callable[[Any], Any]
    title: str = ""  # a panel without one has no card around it
    help: str = ""
    width: int = 12  # twelfths; panels grow to fill their row
    height: int = 420  # of a figure or a table
    controls: Sequence[Control] = ()
    slow: bool = False  # drawn once the controls rest, so that the others can follow a drag
    report: bool = False  # also in the report


@dataclass(frozen=True)
class Captioned:
    content: Any
    caption: str = ""
    title: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Control | Panel]
    folded: bool = False


@dataclass(frozen=True)
class Tab:
    id: str
    title: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Press:
    """What an action or a download is told."""

    argument: Any = None
    text: str = ""  # from the box beside the button
    files: tuple[str, ...] = ()  # places of the files that were just uploaded
    author: str = ""


@dataclass(frozen=True)
class Outcome:
    message: str = ""
    change: Mapping[str, Any] = field(default_factory=dict)
    go: str = ""  # an address


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    question: str = ""
    sections: Sequence[Section] = ()
    top: Sequence[Panel] = ()  # above the tabs
    tabs: Sequence[Tab] = ()
    adapt: Sequence[Callable[[Any], Mapping[str, Adapted]]] = ()
    actions: Mapping[str, Callable[[Any, Press], Outcome]] = field(default_factory=dict)
    downloads: Mapping[str, Callable[[Any, Press], tuple[str, bytes]]] = field(default_factory=dict)
    subject: Callable[[Any], Subject | None] | None = None  # what is in focus, and can be marked
    subject_settings: Sequence[str] = ()  # the settings that put it in focus
    # Added to the analysis pages by `callbacks.review`.
    toolbar: Sequence[Control | Panel] = ()
    footer: Sequence[Panel] = ()

    def tab(self, wanted: Any) -> Tab | None:
        return next((tab for tab in self.tabs if tab.id == wanted), self.tabs[0] if self.tabs else None)

    def panels(self, tabs: Sequence[Tab] | None = None) -> list[Panel]:
        """The panels that are on screen with these tabs; by default, all."""
        beside = [item for item in self._outside_panels() if isinstance(item, Panel)]
        within = [panel for tab in (self.tabs if tabs is None else tabs) for panel in tab.panels]
        return [*self.top, *within, *beside, *self.footer]

    def controls(self) -> list[Control]:
        beside = [item for item in self._outside_panels() if isinstance(item, Control)]
        return beside + [control for panel in self.panels() for control in panel.controls]

    def _outside_panels(self) -> list[Control | Panel]:
        return [*self.toolbar, *(item for section in self.sections for item in section.items)]
