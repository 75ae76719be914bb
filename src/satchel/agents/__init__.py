"""The parts of satchel that talk to coding agents.

`hook` and `mcp` answer an agent, `setup` registers both with it, `launch` starts one on a packet,
and `models` asks one's model a single question. What differs between the agents is in `hosts`.
"""
