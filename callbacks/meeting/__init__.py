"""What a meeting adds to each analysis page: pin, decisions, review and report."""
