"""Whether a finding is circular, recurs on other maps, or comes by chance."""
