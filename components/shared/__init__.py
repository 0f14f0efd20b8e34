"""Controls, figures, tables and the frame that all pages share."""
