"""Which cells a gallery shows. These settings change no number."""

from dataclasses import dataclass

from screenroom.core.engine.settings import Settings, setting

ORDERS = {"random": "At random", "surest": "Surest first", "high": "Highest score", "low": "Lowest score"}


@dataclass(frozen=True, kw_only=True)
class GalleryOrder(Settings):
    gallery_order: str = setting(
        "random", "Order", "Only a random draw shows what is typical.", choices=ORDERS
    )


@dataclass(frozen=True, kw_only=True)
class GalleryPage(Settings):
    gallery_page: str = setting(
        "", "Gallery page", "A page's number, and a stamp of the cells that it is of."
    )
