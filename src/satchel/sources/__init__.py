"""The outside world, read: files, git, trackers, notes and rules."""
