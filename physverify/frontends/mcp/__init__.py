"""`physverify mcp`: a Model Context Protocol server, on the standard library alone.

`stdio` frames the messages, `server` speaks the protocol, and `lanes` hands each call of one of
the `tools` to another process, in which `answers` does the work.
"""
