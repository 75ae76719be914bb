"""What agents talk to: hooks, the MCP server and the launcher."""
