"""From files and tables to the event log, and the walk over its cases."""
