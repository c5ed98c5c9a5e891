"""The command line and the local host. Never deployed. Importing this changes nothing in the process."""
