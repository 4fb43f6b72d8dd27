"""The papers' study: tasks, protocols and methods in; tidy results and a report out."""
