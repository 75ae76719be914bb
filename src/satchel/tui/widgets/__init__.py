"""Lists, text and bars that know nothing of the session."""
