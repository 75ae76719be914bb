"""Tasks and what joins them: links, readiness and impact."""
