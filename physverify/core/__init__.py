"""The model that all else plugs into: the report and its gate, reasons, places and time."""
