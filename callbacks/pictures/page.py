"""Adds cells' pictures to the Cells page."""

from screenroom.components.shared.page import Page


def with_pictures(page: Page) -> Page:
    return page
