"""What a project keeps from agents: access catalogs, and the agents' own ignore files."""
