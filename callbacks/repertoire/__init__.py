"""The Repertoire page."""
