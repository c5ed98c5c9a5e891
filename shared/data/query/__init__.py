"""The typed query, compiled to SQL."""
