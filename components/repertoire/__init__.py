"""The Repertoire page's figures and tables."""
