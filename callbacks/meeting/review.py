"""Old names, until their users have moved."""

from screenroom.callbacks.meeting.meetings import for_meetings, with_reviews
from screenroom.callbacks.meeting.reviews import save_selection

__all__ = ["for_meetings", "save_selection", "with_reviews"]
