"""The Discovery page's figures, tables and cards."""
