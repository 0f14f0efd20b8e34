"""What a review meeting adds to each page: decisions, reviews and the pin."""
