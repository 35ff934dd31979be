"""The thin callers of the runner: the command line, the hook, the MCP server and pytest."""
