"""Models that run on this machine. This package is never deployed, and knows nothing of the service."""
