"""Adds hits' cards and phenotypes to the Cells page."""

from screenroom.components.shared.page import Page


def with_hits(page: Page) -> Page:
    return page
