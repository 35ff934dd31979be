"""Read what users give us: YAML and JSON with their lines, tables, units and source code."""
