"""Turns a profile's `tools` into things that can be checked and called."""

from shared.profiles.loader import NamedProfile
from shared.tools.outcome import ToolFailed, ToolRefused
from shared.tools.tool import ProfileTool

__all__ = ["ProfileTool", "ToolFailed", "ToolRefused", "load_tools"]


def load_tools(named: NamedProfile) -> dict[str, ProfileTool]:
    """Lists each MCP server's tools, so keep the result."""
    if not named.profile.tools:
        return {}
    from shared.tools.sources import tools_of

    return {tool.definition.name: tool for entry in named.profile.tools for tool in tools_of(entry, named.folder)}
