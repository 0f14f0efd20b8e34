"""The analyses, readers and storage. Nothing here imports Dash or plotly."""
