"""A real MCP server. Run as a program, it speaks over standard input and output."""

import os

from mcp.server import MCPServer
from mcp.types import EmbeddedResource, ResourceLink, TextResourceContents, ToolAnnotations


def stock_server(reserved):
    server = MCPServer("stock")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def stock(part: str) -> dict[str, str | int]:
        """How many of a part are in stock."""
        if part == "none":
            raise ValueError("no such part")
        return {"part": part, "in_stock": 317, "depot": os.environ.get("DEPOT", ""), "key": os.environ.get("OTHER", "")}

    @server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    def manual():
        """The manual of a part."""
        page = TextResourceContents(uri="file:///manuals/p-9.txt", text="Torque to 12 Nm.")
        return [EmbeddedResource(resource=page), ResourceLink(name="drawing", uri="file:///drawings/p-9.pdf")]

    @server.tool()
    def reserve(part: str, count: int) -> str:
        """Reserves parts."""
        reserved.append((part, count))
        return "Reserved as RS-88."

    @server.tool()
    def wipe() -> str:
        """Not listed in any profile."""
        return "Wiped."

    return server


if __name__ == "__main__":
    stock_server([]).run()
